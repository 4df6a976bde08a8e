package shell

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/ast"
)

var keywords = strings.Fields(`ACCOUNT ADD ALL ALTER AND ANY AS ASC ASOF AUTO_REFRESH BEGIN BETWEEN BINARY BOOLEAN BY CALL CASCADE CASE
	CAST CATALOG CATALOG_NAMESPACE CATALOG_SOURCE CATALOG_TABLE_NAME CLONE COLUMN COLUMNS COMMENT COMMIT CONSTRAINT COPY CREATE CROSS
	DATABASE DATABASES DECLARE DEFAULT DELETE DESC DESCRIBE DISTINCT DROP ELSE ENABLED END EXCEPT EXCLUDE EXECUTE EXISTS EXPLAIN EXTERNAL
	EXTERNAL_VOLUME FALSE FLOAT FOLLOWING FROM FULL FUNCTION FUNCTIONS GRANT GRANTS GROUP HAVING ICEBERG ILIKE IMMEDIATE INNER INSERT
	INTEGER INTEGRATION INTEGRATIONS INTERSECT INTERVAL INTO JOIN LATERAL LEFT LIKE LIMIT MATCHED MERGE NOT NULL NULLS NUMBER OBJECT OFFSET
	ORDER OUTER OVER PARAMETERS PARTITION PIVOT PRECEDING PRIMARY PROCEDURE PROCEDURES QUALIFY RECURSIVE REFRESH RENAME REPLACE RETURN
	RETURNS REVOKE RIGHT ROLE ROLES ROLLBACK ROWS SAMPLE SCHEMA SCHEMAS SELECT SEQUENCE SEQUENCES SESSION SET SHOW STAGE TABLE TABLES
	TABLE_FORMAT TEMPORARY THEN TIMESTAMP_LTZ TIMESTAMP_NTZ TIMESTAMP_TZ TRANSACTION TRANSIENT TRUE TRUNCATE UNBOUNDED UNDROP UNION UNPIVOT
	UNSET UPDATE USE USER USERS USING VALUES VARCHAR VARIANT VIEW VIEWS VOLUME VOLUMES WAREHOUSE WAREHOUSES WHEN WHERE WITH`)

var commands = []string{".describe", ".format", ".help", ".quit", ".read", ".rows", ".tables"}

const identifierPattern = `(?:[A-Za-z_][\w$]*|"(?:[^"]|"")*")`

// typedName captures the qualifiers of the name that ends a text, and its unfinished last part.
var typedName = regexp.MustCompile(`^(?:"[^"]*"|[^"])*?((?:` + identifierPattern + `\.)*)([\w$]*|"[^"]*)$`)

// tableUse captures a table that a statement names, and the word after it, which may be its alias.
var tableUse = regexp.MustCompile(`(?i)^(?:FROM|JOIN|UPDATE|INTO|USING)\s+((?:` + identifierPattern + `\.)*` + identifierPattern + `)(?:\s+(?:AS\s+)?(` + identifierPattern + `))?`)

var wordStart = regexp.MustCompile(`\b\w`)

// tablesIn returns the tables that unfinished SQL names: those with an alias, or all if that is empty.
func tablesIn(text, alias string) (tables []string) {
	// Matches may overlap, since the word after one table may be the JOIN before the next.
	for _, at := range wordStart.FindAllStringIndex(text, -1) {
		if use := tableUse.FindStringSubmatch(text[at[0]:]); use != nil && (alias == "" || strings.EqualFold(use[2], alias)) {
			tables = append(tables, use[1])
		}
	}
	return tables
}

const lookUpTimeout = 15 * time.Second

// vocabulary finds the names that may follow what was typed.
type vocabulary struct {
	client *client
	// known holds the names that each SHOW statement gave.
	known map[string][]string
}

// forget is called after each statement, which may have changed any name.
func (v *vocabulary) forget() { v.known = nil }

// complete returns the words that may replace the last length bytes of before, which is the start of text.
func (v *vocabulary) complete(ctx context.Context, before, text string) (length int, words []string) {
	if strings.HasPrefix(before, ".") && !strings.Contains(before, " ") {
		return len(before), matching(commands, before)
	}
	match := typedName.FindStringSubmatch(before)
	qualifier, typed := strings.TrimSuffix(match[1], "."), match[2]
	var candidates []string
	for _, table := range tablesIn(text, qualifier) {
		candidates = append(candidates, v.names(ctx, "COLUMNS IN "+table)...)
	}
	if qualifier == "" {
		candidates = slices.Concat(candidates, keywords, v.names(ctx, "DATABASES", "SCHEMAS", "OBJECTS", "COLUMNS", "FUNCTIONS"))
	} else if len(candidates) == 0 {
		candidates = v.names(ctx, "SCHEMAS IN DATABASE "+qualifier, "OBJECTS IN SCHEMA "+qualifier, "COLUMNS IN "+qualifier)
	}
	if len(candidates) == 0 { // an alias whose table is yet to be typed
		candidates = v.names(ctx, "COLUMNS")
	}
	return len(typed), matching(candidates, typed)
}

// matching returns the words that begin with typed, in lower case if that is.
func matching(candidates []string, typed string) []string {
	var words []string
	prefix := strings.ToUpper(typed)
	for _, word := range candidates {
		// A quoted name is found with or without its quote.
		if upper := strings.ToUpper(word); !strings.HasPrefix(upper, prefix) && !strings.HasPrefix(upper, `"`+prefix) {
			continue
		}
		if word[0] != '"' && typed != strings.ToUpper(typed) {
			word = strings.ToLower(word)
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (v *vocabulary) names(ctx context.Context, subjects ...string) []string {
	if v.known == nil {
		v.known = map[string][]string{}
	}
	var names []string
	for _, subject := range subjects {
		if _, asked := v.known[subject]; !asked {
			v.known[subject] = v.show(ctx, subject)
		}
		names = append(names, v.known[subject]...)
	}
	return names
}

// show returns no names if the statement fails, as most guesses at a qualifier's kind do.
func (v *vocabulary) show(ctx context.Context, subject string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	result, err := v.client.execute(ctx, "SHOW "+subject, true)
	if err != nil {
		return nil
	}
	at := slices.IndexFunc(result.RowType, func(c column) bool { return c.Name == "name" || c.Name == "column_name" })
	err = v.client.each(ctx, result, math.MaxInt, func(r row) error {
		if at >= 0 && r[at] != nil && (subject != "FUNCTIONS" || ast.QuoteIdent(*r[at]) == *r[at]) {
			names = append(names, ast.QuoteIdent(*r[at]))
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return names
}
