package sqlerr

import "fmt"

// Refusals that protect the server. The numbers are Firn's choice.
var (
	TooLarge       = execution(100084, "54000")
	ServerBusy     = execution(100085, "53400")
	ServerStopping = execution(100086, "57P01")
)

// NestedTooDeeply refuses a statement whose tree is too high to walk safely.
func NestedTooDeeply(pos Pos) *Error {
	return InvalidStatement.At(pos, "The statement is nested too deeply.")
}

// Contain makes a panic in work its error. It is for a goroutine that a
// statement starts, whose panic the statement itself could not recover.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = From(fmt.Errorf("%v", cause))
		}
	}()
	return work()
}
