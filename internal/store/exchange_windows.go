package store

import "errors"

// exchange would swap two folders in one step, which Windows can't.
func exchange(_, _ string) error { return errors.ErrUnsupported }
