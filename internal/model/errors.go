package model

import (
	"errors"
	"fmt"
	"strings"
)

// A refusal is a failure that a retry won't cure: wrong usage, settings or input.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Refusef formats an error that a retry won't cure. It ends the program with exit code 2.
func Refusef(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...)}
}

// IsRefusal reports whether err is, or wraps, an error made by Refusef.
func IsRefusal(err error) bool {
	return errors.As(err, new(refusal))
}

// RefuseList is a refusal that lists its first few items after its message. Like every error, it is one line.
func RefuseList(message string, items []string) error {
	const few = 10
	if len(items) > few {
		items = append(items[:few:few], fmt.Sprintf("and %d more", len(items)-few))
	}
	return Refusef("%s: %s", message, strings.Join(items, "; "))
}
