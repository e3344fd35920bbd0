package warehouse

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// A root is the one object of a warehouse that is ever overwritten.
type root struct {
	committed
	Lease    *Lease            `json:"lease,omitempty"`
	LastRun  *LastRun          `json:"last_run,omitempty"`
	Followed map[string]string `json:"followed,omitempty"` // see SetFollowed
	Nonce    string            `json:"nonce"`              // makes each write differ from all others, as Store.Swap requires
}

// committed is what a commit changes in the root.
type committed struct {
	Header
	Parts partLists `json:"parts"`
	Copy  string    `json:"copy,omitempty"` // the key of a copy of all this, for RestoreRoot
}

// An envelope holds a stored root. It has the same shape in every format.
type envelope struct {
	Format   int             `json:"format"`
	Checksum uint64          `json:"checksum,string"`
	Root     json.RawMessage `json:"root"`
}

func (r *root) encode() ([]byte, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope{Format: r.Format, Checksum: xxh3.Hash(body), Root: body})
}

// swap stores the root with a new nonce, if the stored one still has the given version. It returns the new version.
func (r *root) swap(ctx context.Context, s store.Store, version string) (string, error) {
	r.Nonce = rand.Text()
	data, err := r.encode()
	if err != nil {
		return "", err
	}
	return s.Swap(ctx, rootKey, data, version)
}

var errChecksum = errors.New("its checksum does not match")

// isIntact reports whether the envelope's checksum matches. White space doesn't count, so a pretty-printed root still does.
func (e *envelope) isIntact() bool {
	var body bytes.Buffer
	return e.Format >= 1 && json.Compact(&body, e.Root) == nil && xxh3.Hash(body.Bytes()) == e.Checksum
}

func decodeRoot(url string, data []byte) (root, error) {
	var e envelope
	err := json.Unmarshal(data, &e)
	switch {
	case e.Format > Format:
		return root{}, model.Refusef("%s has format %d, and this clickmill reads up to format %d: upgrade clickmill", url, e.Format, Format)
	case err != nil:
		return root{}, model.Damaged(url, err)
	case !e.isIntact():
		return root{}, model.Damaged(url, errChecksum)
	}
	var r root
	if err := json.Unmarshal(e.Root, &r); err != nil {
		return root{}, model.Damaged(url, err)
	}
	r.Format = e.Format
	return r, nil
}

// loadRoot returns the root and its version in the store, which is set even if the
// root is damaged. Where there is no warehouse yet, it returns an empty root and no version.
func loadRoot(ctx context.Context, s store.Store) (root, string, error) {
	data, version, err := s.Load(ctx, rootKey)
	if errors.Is(err, store.ErrNotFound) {
		return loadMissingRoot(ctx, s)
	}
	if err != nil {
		return root{}, "", err
	}
	r, err := decodeRoot(s.URL(rootKey), data)
	return r, version, err
}

// loadMissingRoot tells a new warehouse from one that has lost its root.
// To start afresh in the second would have all its stored lines swept away.
func loadMissingRoot(ctx context.Context, s store.Store) (root, string, error) {
	hasParts, err := holdsAny(ctx, s, partsPrefix)
	if err != nil || !hasParts {
		return root{committed: committed{Header: Header{Format: Format}}}, "", err
	}
	// The first run may have written the root, and then those parts, since the root was looked for.
	_, err = s.Stat(ctx, rootKey)
	if errors.Is(err, store.ErrNotFound) {
		return root{}, "", model.Damaged(s.URL(rootKey), store.ErrNotFound)
	}
	if err != nil {
		return root{}, "", err
	}
	return loadRoot(ctx, s)
}

func holdsAny(ctx context.Context, s store.Store, prefix string) (found bool, err error) {
	err = s.List(ctx, prefix, func(store.Object) error {
		found = true
		return nil
	})
	return found, err
}
