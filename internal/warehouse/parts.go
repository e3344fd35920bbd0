package warehouse

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A part is a stretch of one of the manifest's lists, as gzipped JSON. Lists are
// cut where a key's hash says so, and a commit writes only the parts that changed.
type part struct {
	Key    string `json:"key"`
	Digest uint64 `json:"digest,string"` // of the JSON
}

type partLists struct {
	Names   []part `json:"names,omitempty"`
	Sources []part `json:"sources,omitempty"`
	Days    []part `json:"days,omitempty"`
	LeftOut []part `json:"left_out,omitempty"`
}

func (p *partLists) all() []part { return slices.Concat(p.Names, p.Sources, p.Days, p.LeftOut) }

const (
	filesPerPart = 2048
	daysPerPart  = 64
	partsAtOnce  = 4
)

func (r *root) manifest(ctx context.Context, s store.Store) (*Manifest, error) {
	m := &Manifest{Header: r.Header, Names: map[string]Name{}, Sources: map[int64]*source.Source{}, Days: map[model.Day]*Day{}}
	l := loader{store: s}
	l.group, l.ctx = errgroup.WithContext(ctx)
	l.group.SetLimit(partsAtOnce)
	loadList(&l, r.Parts.Names, func(n Name) { m.Names[n.URL] = n })
	loadList(&l, r.Parts.Sources, func(s *source.Source) { m.Sources[s.ID] = s })
	loadList(&l, r.Parts.Days, func(d *Day) { m.Days[d.Day] = d })
	loadList(&l, r.Parts.LeftOut, func(f LeftOut) { m.LeftOut = append(m.LeftOut, f) })
	err := l.group.Wait()
	slices.SortFunc(m.LeftOut, func(a, b LeftOut) int { return cmp.Compare(a.URL, b.URL) })
	return m, err
}

type loader struct {
	ctx   context.Context
	store store.Store
	group *errgroup.Group
	mu    sync.Mutex
}

func loadList[T any](l *loader, parts []part, take func(T)) {
	for _, p := range parts {
		l.group.Go(func() error {
			var items []T
			packed, _, err := l.store.Load(l.ctx, p.Key)
			if err == nil {
				err = p.decode(packed, &items)
			} else if !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if err != nil {
				return model.Damaged(l.store.URL(p.Key), err)
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			for _, item := range items {
				take(item)
			}
			return nil
		})
	}
}

func (p part) decode(packed []byte, items any) error {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	data, err := io.ReadAll(unpacked)
	if err != nil {
		return err
	}
	if xxh3.Hash(data) != p.Digest {
		return errChecksum
	}
	return json.Unmarshal(data, items)
}

// saveParts writes the parts of m that are not among old.
func saveParts(ctx context.Context, s store.Store, m *Manifest, old partLists) (lists partLists, err error) {
	v := saver{store: s, keys: Keys{m.Generation}, saved: map[uint64]part{}}
	v.group, v.ctx = errgroup.WithContext(ctx)
	v.group.SetLimit(partsAtOnce)
	for _, p := range old.all() {
		v.saved[p.Digest] = p
	}
	endsPart := func(key string) bool { return xxh3.HashString(key)%filesPerPart == 0 }
	names := slices.SortedFunc(maps.Values(m.Names), func(a, b Name) int { return cmp.Compare(a.URL, b.URL) })
	lists.Names = saveList(&v, names, func(n Name) bool { return endsPart(n.URL) })
	lists.Sources = saveList(&v, m.SortedSources(), func(s *source.Source) bool { return endsPart(strconv.FormatInt(s.ID, 10)) })
	lists.Days = saveList(&v, m.SortedDays(), func(d *Day) bool { return d.Day%daysPerPart == 0 })
	lists.LeftOut = saveList(&v, m.LeftOut, func(f LeftOut) bool { return endsPart(f.URL) })
	return lists, v.group.Wait()
}

type saver struct {
	ctx   context.Context
	store store.Store
	group *errgroup.Group
	keys  Keys
	saved map[uint64]part
}

// saveList returns parts that are filled in by the time the saver's group is done.
func saveList[T any](v *saver, items []T, endsPart func(T) bool) []part {
	var stretches [][]T
	for len(items) > 0 {
		end := cmp.Or(slices.IndexFunc(items, endsPart)+1, len(items))
		stretches, items = append(stretches, items[:end]), items[end:]
	}
	parts := make([]part, len(stretches))
	for i, stretch := range stretches {
		v.group.Go(func() (err error) {
			parts[i], err = v.save(stretch)
			return err
		})
	}
	return parts
}

func (v *saver) save(items any) (part, error) {
	data, err := json.Marshal(items)
	if err != nil {
		return part{}, err
	}
	digest := xxh3.Hash(data)
	if p, found := v.saved[digest]; found {
		return p, nil
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // neither this nor writing to memory can fail
	_, _ = packer.Write(data)
	_ = packer.Close()
	p := part{partsPrefix + v.keys.fresh() + ".json.gz", digest}
	return p, store.Put(v.ctx, v.store, p.Key, packed.Bytes())
}
