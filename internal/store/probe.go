package store

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/clickmill/clickmill/internal/model"
)

// CheckSwap refuses a store that ignores conditional writes, as some
// look-alikes of S3 do: it would let two runs write at once. Call it before the
// first Swap of a new warehouse. It writes and deletes one object, whose key is
// key and a random ending, so several processes may probe at once.
func CheckSwap(ctx context.Context, s Store, key string) (err error) {
	if IsFolder(s) {
		return nil
	}
	key += "-" + rand.Text()
	swap := func(version string) (string, error) { return s.Swap(ctx, key, []byte(rand.Text()), version) }
	stale, err := swap("")
	if err != nil {
		return err
	}
	defer func() {
		if failure := s.Delete(ctx, key); err == nil {
			err = failure
		}
	}()
	if _, err := swap(stale); err != nil {
		return err
	}
	for _, wrong := range []string{"", stale} {
		if _, err := swap(wrong); err == nil {
			return model.Refusef("the service that holds %s ignores conditional writes (If-Match, If-None-Match), "+
				"which keep two runs from writing at once: upgrade it, or put the warehouse elsewhere", s.URL(""))
		} else if !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}
