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
	firstVersion, err := swap("")
	if err != nil {
		return err
	}
	defer func() {
		deleteErr := s.Delete(ctx, key)
		if err == nil {
			err = deleteErr
		}
	}()
	if _, err := swap(firstVersion); err != nil {
		return err
	}
	for _, staleVersion := range []string{"", firstVersion} {
		_, err := swap(staleVersion)
		if err == nil {
			return model.Refusef("the service that holds %s ignores conditional writes (If-Match, If-None-Match), "+
				"which keep two runs from writing at once: upgrade it, or put the warehouse elsewhere", s.URL(""))
		}
		if !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}
