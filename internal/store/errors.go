package store

import (
	"errors"
	"fmt"
	"io"
)

func notFoundError(url string) error {
	return fmt.Errorf("%s: %w", url, ErrNotFound)
}

func changedError(url string) error {
	return fmt.Errorf("%s: %w", url, ErrChanged)
}

func conflictError(url string) error {
	return fmt.Errorf("%s: %w", url, ErrConflict)
}

// shortError says that a read asked for more than an object holds. No other
// error of a store wraps io.ErrUnexpectedEOF, which callers take for damage.
func shortError(url string, wanted int64) error {
	return fmt.Errorf("%s holds fewer than %d bytes: %w", url, wanted, io.ErrUnexpectedEOF)
}

// missingAsChanged adds ErrChanged to ErrNotFound: to a reader that asked for a version, a deleted object has changed.
func missingAsChanged(err error) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%w: %w", err, ErrChanged)
	}
	return err
}

var errWriterClosed = errors.New("the writer was already finished or abandoned")
