package storetest

import (
	"context"
	"io"

	"github.com/clickmill/clickmill/internal/store"
)

// An Op is one operation on a store. A Delete of several keys is an Op for
// each, since a crash can come between them.
type Op struct {
	Name   string // the method of Store, Writer or Locker, or "Body" for a read of what Read returned
	Key    string // for List, the prefix
	Offset int64  // of a Read, or how much came before this Body or Write
	Length int64  // of a Read, Write or Swap
}

func (op Op) String() string { return op.Name + " " + op.Key }

// An Interceptor runs in place of an operation. It calls do to let it happen.
type Interceptor func(op Op, do func() error) error

// Intercept returns a store that passes every operation on s through around.
// It is a store.Locker if s is.
func Intercept(s store.Store, around Interceptor) store.Store {
	wrapped := &intercepted{inner: s, around: around}
	if locker, ok := s.(store.Locker); ok {
		return lockingStore{wrapped, func(key string) (unlock func(), err error) {
			err = around(Op{Name: "TryLock", Key: key}, func() (err error) {
				unlock, err = locker.TryLock(key)
				return err
			})
			if err != nil && unlock != nil {
				unlock()
			}
			return zeroOnError(err, unlock)
		}}
	}
	return wrapped
}

type lockingStore struct {
	store.Store
	tryLock func(key string) (unlock func(), err error)
}

func (s lockingStore) TryLock(key string) (unlock func(), err error) { return s.tryLock(key) }

// zeroOnError withholds the result of an operation that took effect but is reported as failed.
func zeroOnError[T any](err error, result T) (T, error) {
	if err != nil {
		var none T
		return none, err
	}
	return result, nil
}

// call intercepts an operation that has one result.
func call[T any](around Interceptor, op Op, do func() (T, error)) (T, error) {
	var result T
	err := around(op, func() (err error) {
		result, err = do()
		return err
	})
	return zeroOnError(err, result)
}

type intercepted struct {
	inner  store.Store
	around Interceptor
}

func (s *intercepted) URL(key string) string { return s.inner.URL(key) }

// List visits once the operation is over, so that visit may use the store too.
func (s *intercepted) List(ctx context.Context, prefix string, visit func(store.Object) error) error {
	var objects []store.Object
	err := s.around(Op{Name: "List", Key: prefix}, func() error {
		return s.inner.List(ctx, prefix, func(o store.Object) error {
			objects = append(objects, o)
			return nil
		})
	})
	for i := 0; err == nil && i < len(objects); i++ {
		err = visit(objects[i])
	}
	return err
}

func (s *intercepted) Stat(ctx context.Context, key string) (store.Object, error) {
	return call(s.around, Op{Name: "Stat", Key: key}, func() (store.Object, error) { return s.inner.Stat(ctx, key) })
}

func (s *intercepted) Read(ctx context.Context, key, version string, offset, length int64) (io.ReadCloser, error) {
	r := &interceptedReader{around: s.around, key: key}
	err := s.around(Op{Name: "Read", Key: key, Offset: offset, Length: length}, func() (err error) {
		r.ReadCloser, err = s.inner.Read(ctx, key, version, offset, length)
		return err
	})
	if err != nil && r.ReadCloser != nil {
		_ = r.Close()
	}
	return zeroOnError[io.ReadCloser](err, r)
}

func (s *intercepted) Create(ctx context.Context, key string) (store.Writer, error) {
	return s.start(ctx, "Create", s.inner.Create, key)
}

func (s *intercepted) Stage(ctx context.Context, key string) (store.Writer, error) {
	return s.start(ctx, "Stage", s.inner.Stage, key)
}

func (s *intercepted) start(ctx context.Context, name string, start starter, key string) (store.Writer, error) {
	w := &interceptedWriter{around: s.around, key: key}
	err := s.around(Op{Name: name, Key: key}, func() (err error) {
		w.inner, err = start(ctx, key)
		return err
	})
	if err != nil && w.inner != nil {
		w.Abandon() // the caller gets no writer to do that with
	}
	return zeroOnError[store.Writer](err, w)
}

func (s *intercepted) CheckStaged(ctx context.Context, staged store.Staged) error {
	return s.around(Op{Name: "CheckStaged", Key: staged.Key}, func() error { return s.inner.CheckStaged(ctx, staged) })
}

func (s *intercepted) Publish(ctx context.Context, staged store.Staged) error {
	return s.around(Op{Name: "Publish", Key: staged.Key}, func() error { return s.inner.Publish(ctx, staged) })
}

func (s *intercepted) Discard(ctx context.Context, staged store.Staged) error {
	return s.around(Op{Name: "Discard", Key: staged.Key}, func() error { return s.inner.Discard(ctx, staged) })
}

func (s *intercepted) DiscardAll(ctx context.Context) error {
	return s.around(Op{Name: "DiscardAll"}, func() error { return s.inner.DiscardAll(ctx) })
}

func (s *intercepted) UpdateFolder(ctx context.Context, update store.FolderUpdate) error {
	return s.around(Op{Name: "UpdateFolder", Key: update.Prefix}, func() error { return s.inner.UpdateFolder(ctx, update) })
}

func (s *intercepted) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if err := s.around(Op{Name: "Delete", Key: key}, func() error { return s.inner.Delete(ctx, key) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *intercepted) DeleteOldVersions(ctx context.Context, prefix string) (int, error) {
	return call(s.around, Op{Name: "DeleteOldVersions", Key: prefix}, func() (int, error) { return s.inner.DeleteOldVersions(ctx, prefix) })
}

func (s *intercepted) Load(ctx context.Context, key string) (data []byte, version string, err error) {
	err = s.around(Op{Name: "Load", Key: key}, func() (err error) {
		data, version, err = s.inner.Load(ctx, key)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return data, version, nil
}

func (s *intercepted) Swap(ctx context.Context, key string, data []byte, version string) (string, error) {
	op := Op{Name: "Swap", Key: key, Length: int64(len(data))}
	return call(s.around, op, func() (string, error) { return s.inner.Swap(ctx, key, data, version) })
}

type interceptedReader struct {
	io.ReadCloser
	around Interceptor
	key    string
	offset int64
}

func (r *interceptedReader) Read(p []byte) (n int, err error) {
	err = r.around(Op{Name: "Body", Key: r.key, Offset: r.offset}, func() (err error) {
		n, err = r.ReadCloser.Read(p)
		return err
	})
	if isInjected(err) {
		return 0, err // io.ReadFull would drop an error that came with a full buffer
	}
	r.offset += int64(n)
	return n, err
}

type interceptedWriter struct {
	inner  store.Writer
	around Interceptor
	key    string
	offset int64
	closed bool
}

func (w *interceptedWriter) Write(p []byte) (int, error) {
	op := Op{Name: "Write", Key: w.key, Offset: w.offset, Length: int64(len(p))}
	w.offset += op.Length
	return call(w.around, op, func() (int, error) { return w.inner.Write(p) })
}

func (w *interceptedWriter) Finish() (store.Staged, error) {
	return call(w.around, Op{Name: "Finish", Key: w.key}, func() (store.Staged, error) {
		w.closed = true
		return w.inner.Finish()
	})
}

func (w *interceptedWriter) Abandon() {
	if w.closed {
		return
	}
	_ = w.around(Op{Name: "Abandon", Key: w.key}, func() error {
		w.closed = true
		w.inner.Abandon()
		return nil
	})
}
