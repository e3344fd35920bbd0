// Package store reads and writes objects in a local folder or on S3, behind one interface.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// Errors that callers tell apart with errors.Is.
var (
	// ErrNotFound means that there is no such object.
	ErrNotFound = fs.ErrNotExist
	// ErrChanged means that an object no longer has the version that was asked for.
	ErrChanged = errors.New("changed while it was being read")
	// ErrDenied means that these credentials may not use an object, or that it is archived.
	ErrDenied = fs.ErrPermission
	// ErrFull means that the disk or the bucket has no room.
	ErrFull = errors.New("is full")
	// ErrConflict means that another writer got to a key first.
	ErrConflict = errors.New("written by someone else in the meantime")
)

// A Store is a tree of objects below a root. Keys are relative to that root
// and separated by slashes. Its methods are safe for concurrent use, retry
// transient errors themselves, and return errors that name the object. An error that
// no retry can cure (a wrong bucket, credential or permission) is made by model.Refusef.
type Store interface {
	// URL returns the path or s3:// URL of key, for people and for Open.
	URL(key string) string

	// List visits every object whose key starts with prefix, at any depth and in
	// any order, one call at a time. It lists them all or returns an error. A
	// root or prefix that doesn't exist has no objects.
	List(ctx context.Context, prefix string, visit func(Object) error) error

	// Stat describes one object.
	Stat(ctx context.Context, key string) (Object, error)

	// Read streams length bytes of an object from offset: all of them, or an error.
	// If version is set and the object has been replaced or cut since, the error
	// is ErrChanged. A local file that has only grown still reads.
	Read(ctx context.Context, key, version string, offset, length int64) (io.ReadCloser, error)

	// Create starts an object that appears at key, whole and durable, on Finish.
	Create(ctx context.Context, key string) (Writer, error)

	// Stage starts an object that is durable on Finish, but that no reader of key
	// sees until Publish, which any process may call. A key is staged only once.
	Stage(ctx context.Context, key string) (Writer, error)

	// CheckStaged makes sure that Publish can still succeed, and changes nothing
	// that readers see. ErrNotFound means that the object is neither staged nor at its key.
	CheckStaged(ctx context.Context, staged Staged) error

	// Publish makes a staged object appear, without copying it. Doing it again is
	// harmless. ErrNotFound means that it is neither staged nor at its key.
	Publish(ctx context.Context, staged Staged) error

	// Discard frees a staged object. It leaves a published or missing one alone.
	Discard(ctx context.Context, staged Staged) error

	// DiscardAll frees every staged or unfinished object that the store can find, so
	// no writer may be at work. S3 finds none: a lifecycle rule ends its open uploads.
	DiscardAll(ctx context.Context) error

	// UpdateFolder publishes and deletes objects in one atomic step. Doing it again
	// is harmless. Where it can't be atomic, as on S3, it changes nothing and
	// returns errors.ErrUnsupported.
	UpdateFolder(ctx context.Context, update FolderUpdate) error

	// Delete removes objects. A missing one is no error.
	Delete(ctx context.Context, keys ...string) error

	// DeleteOldVersions deletes for good what a versioned bucket has kept of the replaced and
	// deleted objects under a prefix, and counts those versions. Others may write meanwhile.
	DeleteOldVersions(ctx context.Context, prefix string) (deleted int, err error)

	// Load returns the whole of a small object, and its version for Swap.
	Load(ctx context.Context, key string) (data []byte, version string, err error)

	// Swap writes a small object if it still has the given version, or, for the
	// empty version, doesn't exist. Otherwise the error is ErrConflict. No two
	// calls may write the same data: a retry recognizes its own write by it. If a
	// write's response is lost and another writer then replaces it, that is a conflict too.
	Swap(ctx context.Context, key string, data []byte, version string) (newVersion string, err error)
}

// An Object is an entry of a listing.
type Object struct {
	Key     string
	Size    int64
	Version string // differs whenever the content does
}

// A Writer is finished or abandoned explicitly, so that a deferred call never
// publishes half an object. Its memory grows with what is written, up to WriterMemory.
type Writer interface {
	io.Writer
	// Finish completes the object. The result matters only after Stage.
	Finish() (Staged, error)
	// Abandon drops what was written, even if the context has ended. After Finish it does nothing.
	Abandon()
}

// WriterMemory is the most that a Writer holds of its own. To move several
// parts at once, all S3 readers and writers of a process together borrow up to
// a sixteenth of its memory limit (debug.SetMemoryLimit), and never wait for it.
const WriterMemory = ownParts * partSize

// Staged names a staged object. It stays valid in other processes, and after
// a local root has been moved.
type Staged struct {
	Key    string `json:"key"`
	Upload string `json:"upload,omitempty"` // the id of the open multipart upload
	Parts  []Part `json:"parts,omitempty"`  // in order
}

// A Part identifies an uploaded part. S3 needs the list of them to complete an upload.
type Part struct {
	ETag   string `json:"etag"`
	CRC32C string `json:"crc32c"`
}

// A FolderUpdate changes the objects that lie directly under one prefix. Those that it doesn't name stay.
type FolderUpdate struct {
	Prefix  string // ends in a slash
	Delete  []string
	Publish []Staged
	Marker  string // if set, the key of an empty object to create
}

// A Locker is a Store whose locks end with the process that holds them.
type Locker interface {
	// TryLock takes the lock named key, or returns ErrConflict.
	TryLock(key string) (unlock func(), err error)
}

// A FolderWalker is a Store with real folders, each of which has to be opened and may refuse that.
type FolderWalker interface {
	// WalkFolders is List, but it opens only the folders that wanted accepts. If it is
	// denied a key that wanted accepts, it passes that to denied, and goes on.
	WalkFolders(ctx context.Context, prefix string, wanted func(key string) bool, denied func(key string, err error), visit func(Object) error) error
}

// IsFolder reports whether s is local, so that a request costs little and a Writer holds no memory.
func IsFolder(s Store) bool {
	_, isLocker := s.(Locker)
	return isLocker
}

// Put writes a small object.
func Put(ctx context.Context, s Store, key string, data []byte) error {
	w, err := s.Create(ctx, key)
	if err != nil {
		return err
	}
	defer w.Abandon()
	if _, err := w.Write(data); err != nil {
		return err
	}
	_, err = w.Finish()
	return err
}
