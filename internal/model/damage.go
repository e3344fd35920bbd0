package model

import (
	"errors"
	"fmt"
)

// Damage is the error for one of the warehouse's own files that is missing, or is not as it was written.
type Damage struct {
	URL   string
	Cause error
}

// IsDamage reports whether err is, or wraps, a Damage.
func IsDamage(err error) bool { return errors.As(err, new(*Damage)) }

// Fault says what is wrong, without the advice.
func (d *Damage) Fault() string { return fmt.Sprintf("%s is damaged or missing (%v)", d.URL, d.Cause) }

func (d *Damage) Error() string {
	return d.Fault() + ": restore it from a backup, or repair the warehouse with run --rebuild --input LOGS; the published tables are unchanged"
}

func (d *Damage) Unwrap() error { return d.Cause }

// Damaged is the refusal to go on without one of the warehouse's own files. It wraps a Damage.
func Damaged(url string, cause error) error { return refusal{&Damage{URL: url, Cause: cause}} }
