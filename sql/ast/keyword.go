package ast

import (
	"strings"
)

// Reservation says where a keyword can't be an unquoted identifier.
type Reservation uint8

// The reservations.
const (
	NotReserved      Reservation = iota
	Reserved                     // anywhere
	ReservedAsTable              // as a table's name or alias
	ReservedAsColumn             // as a column in an expression
)

var reservations = func() map[string]Reservation {
	m := map[string]Reservation{}
	for reservation, words := range map[Reservation]string{
		Reserved: `ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP
			ELSE EXISTS FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE
			MINUS NOT NULL OF ON OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START
			TABLE TABLESAMPLE THEN TO TRIGGER UNION UNIQUE UPDATE VALUES WHENEVER WHERE WINDOW WITH`,
		ReservedAsTable: `CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING`,
		ReservedAsColumn: `CASE CAST CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER FALSE LOCALTIME
			LOCALTIMESTAMP TRUE TRY_CAST WHEN`,
	} {
		for _, word := range strings.Fields(words) {
			m[word] = reservation
		}
	}
	return m
}()

// ReservationOf returns the reservation of an upper-case word.
func ReservationOf(word string) Reservation { return reservations[word] }
