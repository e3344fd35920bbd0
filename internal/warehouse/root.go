package warehouse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// A root is the one object of a warehouse that changes.
type root struct {
	Header
	Parts partLists `json:"parts"`
	Lease *Lease    `json:"lease,omitempty"`
	Nonce string    `json:"nonce"` // no two writes may be alike
}

// A Lease says which run may write.
type Lease struct {
	Owner   string    `json:"owner"`
	Holder  string    `json:"holder"` // for people: the host and the process
	Since   time.Time `json:"since"`
	Expires time.Time `json:"expires"`
}

func (l *Lease) String() string { return l.Holder + ", since " + l.Since.Format(time.RFC3339) }

// An envelope keeps its shape in every format.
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
	return json.Marshal(envelope{r.Format, xxh3.Hash(body), body})
}

var errChecksum = errors.New("its checksum does not match")

func decodeRoot(url string, data []byte) (r root, err error) {
	var e envelope
	var body bytes.Buffer
	if err = json.Unmarshal(data, &e); e.Format > Format {
		return r, model.Refusef("%s has format %d, and this clickmill reads up to format %d: upgrade clickmill", url, e.Format, Format)
	}
	if err == nil && (json.Compact(&body, e.Root) != nil || xxh3.Hash(body.Bytes()) != e.Checksum || e.Format < 1) {
		err = errChecksum
	}
	if err == nil {
		err = json.Unmarshal(e.Root, &r)
	}
	if err != nil {
		return r, model.Damaged(url, err)
	}
	r.Format = e.Format
	return r, nil
}

// loadRoot returns an empty root and no version where there is no warehouse yet.
func loadRoot(ctx context.Context, s store.Store) (r root, version string, err error) {
	data, version, err := s.Load(ctx, rootKey)
	if errors.Is(err, store.ErrNotFound) {
		// To start afresh beside a lost root would have its shards swept away.
		var used bool
		if used, err = holdsAny(ctx, s, partsPrefix); err != nil || !used {
			return root{Header: Header{Format: Format}}, "", err
		}
		if data, version, err = s.Load(ctx, rootKey); errors.Is(err, store.ErrNotFound) {
			return r, "", model.Damaged(s.URL(rootKey), store.ErrNotFound)
		}
	}
	if err != nil {
		return r, "", err
	}
	r, err = decodeRoot(s.URL(rootKey), data)
	return r, version, err
}

func holdsAny(ctx context.Context, s store.Store, prefix string) (found bool, err error) {
	err = s.List(ctx, prefix, func(store.Object) error {
		found = true
		return nil
	})
	return found, err
}

// ReadHeader returns the header of a warehouse. It has no Settings where no run has committed.
func ReadHeader(ctx context.Context, s store.Store) (*Header, error) {
	r, _, err := loadRoot(ctx, s)
	return &r.Header, err
}

// A Snapshot is a warehouse as someone sees it who doesn't hold it.
type Snapshot struct {
	*Manifest
	Lease *Lease // of a run that is going on, or that died
}

// readTries is how often a reader starts again because a run has moved on.
const readTries = 5

// Read calls use with what the warehouse holds, which is nothing if there is
// none. It takes no lock, so if that fails after a run has committed, and may
// have deleted what was being read, it starts again.
func Read(ctx context.Context, s store.Store, use func(Snapshot) error) error {
	r, _, err := loadRoot(ctx, s)
	for try := 1; err == nil; try++ {
		var m *Manifest
		if m, err = r.manifest(ctx, s); err == nil {
			err = use(Snapshot{m, r.Lease})
		}
		if err == nil || try == readTries {
			break
		}
		now, _, failure := loadRoot(ctx, s)
		if failure != nil || now.Generation == r.Generation {
			break
		}
		r, err = now, nil
	}
	return err
}

// Unfinished reports whether a run has begun and not ended.
func (v Snapshot) Unfinished(ctx context.Context, s store.Store) (bool, error) {
	for _, d := range v.Days {
		if d.Has(func(p *Partition) bool { return p.Pending || p.Lost }) {
			return true, nil
		}
	}
	if v.Lease != nil {
		return true, nil
	}
	return holdsAny(ctx, s, WorkPrefix)
}
