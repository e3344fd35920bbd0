package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// writebackStep is how much is written before the disk is told to start on it,
// so that little is left for the fsync to wait for.
const writebackStep = 8 << 20

func digest(data []byte) string {
	return fmt.Sprintf("%x", xxh3.Hash128(data).Bytes())
}

// stagedKey is where the staged form of key lies.
func (l *local) stagedKey(key string) string {
	return l.stagingPrefix() + digest([]byte(key))
}

func (l *local) Create(ctx context.Context, key string) (Writer, error) {
	return l.newWriter(ctx, key, key)
}

func (l *local) Stage(ctx context.Context, key string) (Writer, error) {
	return l.newWriter(ctx, key, l.stagedKey(key))
}

func (l *local) CheckStaged(ctx context.Context, staged Staged) error {
	_, err := l.Stat(ctx, l.stagedKey(staged.Key))
	if errors.Is(err, ErrNotFound) {
		_, err = l.Stat(ctx, staged.Key)
	}
	return err
}

func (l *local) Publish(ctx context.Context, staged Staged) error {
	path, err := l.pathToChange(ctx, staged.Key)
	if err != nil {
		return err
	}
	err = move(l.URL(l.stagedKey(staged.Key)), path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := l.Stat(ctx, staged.Key); err != nil {
			return err
		}
		err = syncFolder(filepath.Dir(path)) // whoever moved it may have died before this
	}
	return l.writeError(path, err)
}

func (l *local) Discard(ctx context.Context, staged Staged) error {
	return l.Delete(ctx, l.stagedKey(staged.Key))
}

func (l *local) Delete(ctx context.Context, keys ...string) error {
	folders := map[string]bool{}
	for _, key := range keys {
		path, err := l.pathToChange(ctx, key)
		if err != nil {
			return err
		}
		err = os.Remove(path)
		if err != nil && !isAbsent(err) {
			return l.writeError(path, err)
		}
		folders[filepath.Dir(path)] = true
	}
	// Synced, so that a power cut can't bring a deleted file back beside its replacement.
	for folder := range folders {
		remaining := removeEmptyFolders(folder, l.root)
		if err := syncFolder(remaining); err != nil {
			return l.writeError(folder, err)
		}
	}
	return nil
}

// A fileWriter fills a scratch file, and moves it to its target on Finish.
type fileWriter struct {
	ctx              context.Context
	store            *local
	key              string
	target           string
	file             *os.File
	written, flushed int64
	err              error // the first failure, or errWriterClosed
}

func (l *local) newWriter(ctx context.Context, key, targetKey string) (Writer, error) {
	path, err := l.pathToChange(ctx, key)
	if err != nil {
		return nil, err
	}
	w := &fileWriter{ctx: ctx, store: l, key: key, target: l.URL(targetKey)}
	scratch := l.URL(l.stagingPrefix() + rand.Text() + ".tmp")
	err = inFolder(filepath.Dir(scratch), func() (err error) {
		w.file, err = os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		return nil, l.writeError(path, err)
	}
	return w, nil
}

func (w *fileWriter) Write(p []byte) (int, error) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.file.Write(p)
	if err != nil {
		w.err = w.store.writeError(w.store.URL(w.key), err)
		return n, w.err
	}
	w.written += int64(n)
	if w.written-w.flushed >= writebackStep {
		w.flush()
	}
	return n, nil
}

// flush tells the disk to start writing. It leaves out the last page, which is still filling and would be written twice.
func (w *fileWriter) flush() {
	end := w.written - w.written%writebackStep
	startWriteback(w.file, w.flushed, end-w.flushed)
	w.flushed = end
	// Nothing in this run reads a staged table, and caching it would evict the logs and segments that are still needed.
	isStaged := w.target != w.store.URL(w.key)
	if isStaged {
		dropFromCache(w.file)
	}
}

func (w *fileWriter) Finish() (Staged, error) {
	defer w.Abandon()
	if w.err != nil {
		return Staged{}, w.err
	}
	if err := w.ctx.Err(); err != nil {
		return Staged{}, err
	}
	err := w.file.Sync()
	if err == nil {
		err = w.file.Close()
	}
	if err == nil {
		err = move(w.file.Name(), w.target)
	}
	if err != nil {
		return Staged{}, w.store.writeError(w.store.URL(w.key), err)
	}
	w.file = nil
	return Staged{Key: w.key}, nil
}

func (w *fileWriter) Abandon() {
	if w.file != nil {
		// A file that stays behind is deleted by DiscardAll.
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
	w.file = nil
	w.err = errWriterClosed
}
