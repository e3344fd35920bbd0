package store

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const swapLockPoll = 2 * time.Millisecond

// lockFile takes the lock of the given name by calling take.
func (l *local) lockFile(name string, take func(*flock.Flock) (bool, error)) (unlock func(), err error) {
	lock := flock.New(l.URL(l.lockPrefix()+name), flock.SetPermissions(0o666))
	var taken bool
	err = inFolder(filepath.Dir(lock.Path()), func() (err error) {
		taken, err = take(lock)
		return err
	})
	if err != nil {
		return nil, l.writeError(lock.Path(), err)
	}
	if !taken {
		return nil, conflictError(l.root)
	}
	return func() { _ = lock.Unlock() }, nil
}

func (l *local) TryLock(key string) (unlock func(), err error) {
	return l.lockFile(digest([]byte(key)), (*flock.Flock).TryLock)
}

// Load uses a digest of the content as the version, because two writes can have the same modification time.
func (l *local) Load(ctx context.Context, key string) ([]byte, string, error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	data, err := os.ReadFile(l.URL(key))
	if err != nil {
		return nil, "", readError(l.URL(key), err)
	}
	return data, digest(data), nil
}

func (l *local) Swap(ctx context.Context, key string, data []byte, version string) (string, error) {
	// Each folder has a lock of its own, so that the commits of several Iceberg tables don't wait for each other's fsync.
	name := "swap-" + digest([]byte(path.Dir(key)))
	unlock, err := l.lockFile(name, func(lock *flock.Flock) (bool, error) {
		return lock.TryLockContext(ctx, swapLockPoll)
	})
	if err != nil {
		return "", err
	}
	defer unlock()
	_, current, err := l.Load(ctx, key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return "", err
	}
	if current != version {
		return "", conflictError(l.URL(key))
	}
	if err := Put(ctx, l, key, data); err != nil {
		return "", err
	}
	return digest(data), nil
}
