package model

import (
	"fmt"
	"runtime/debug"
)

// CatchPanic, when deferred, prints a panic's stack and turns it into an error that may be retried.
// Left alone, a panic ends the program with exit code 2, which here means that a retry is useless.
func CatchPanic(err *error) {
	value := recover()
	if value != nil {
		debug.PrintStack()
		*err = fmt.Errorf("internal error, please report it: panic: %v", value)
	}
}
