package warehouse

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A part is a run of items from one of the manifest's lists, stored as gzipped JSON.
// Where a list is cut depends only on the item there, so a new item changes one
// part, and a commit writes only the parts that changed.
type part struct {
	Key    string `json:"key"`
	Copy   string `json:"copy,omitempty"` // the key of a second copy, which is read if the first is damaged
	Digest uint64 `json:"digest,string"`  // of the JSON
}

type partLists struct {
	Names     []part `json:"names,omitempty"`
	Archives  []part `json:"archives,omitempty"`
	Sources   []part `json:"sources,omitempty"`
	Days      []part `json:"days,omitempty"`
	LeftOut   []part `json:"left_out,omitempty"`
	Forgotten []part `json:"forgotten,omitempty"`
}

func (p *partLists) all() []part {
	return slices.Concat(p.Names, p.Archives, p.Sources, p.Days, p.LeftOut, p.Forgotten)
}

const (
	filesPerPart = 2048 // on average
	daysPerPart  = 32
	partsAtOnce  = 4
)

// loadManifest reads the parts that a root names.
func (c *committed) loadManifest(ctx context.Context, s store.Store) (*Manifest, error) {
	m := &Manifest{
		Header: c.Header, Names: map[string]Name{}, Archives: map[string]*source.Archive{},
		Sources: map[int64]*source.Source{}, Days: map[model.Day]*Day{},
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return loadList(ctx, s, c.Parts.Names, func(name Name) { m.Names[name.URL] = name })
	})
	group.Go(func() error {
		return loadList(ctx, s, c.Parts.Archives, func(archive *source.Archive) { m.Archives[archive.URL] = archive })
	})
	group.Go(func() error {
		return loadList(ctx, s, c.Parts.Sources, func(loaded *source.Source) { m.Sources[loaded.ID] = loaded })
	})
	group.Go(func() error {
		return loadList(ctx, s, c.Parts.Days, func(d Day) { *m.Day(d.Day) = d })
	})
	group.Go(func() error {
		return loadList(ctx, s, c.Parts.LeftOut, func(file LeftOutRecord) { m.LeftOut = append(m.LeftOut, file) })
	})
	group.Go(func() error {
		return loadList(ctx, s, c.Parts.Forgotten, func(entry model.Forgotten) { m.Forgotten = append(m.Forgotten, entry) })
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return m, nil
}

// loadList calls add with each item of a list, in order.
func loadList[T any](ctx context.Context, s store.Store, parts []part, add func(T)) error {
	items := make([][]T, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for i, p := range parts {
		group.Go(func() error {
			data, err := p.load(ctx, s)
			if err != nil {
				return err
			}
			if err := json.Unmarshal(data, &items[i]); err != nil {
				return model.Damaged(s.URL(p.Key), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, ofPart := range items {
		for _, item := range ofPart {
			add(item)
		}
	}
	return nil
}

// load returns the part's JSON, from whichever copy is intact.
func (p part) load(ctx context.Context, s store.Store) ([]byte, error) {
	data, err := p.loadFrom(ctx, s, p.Key)
	if model.IsDamage(err) && p.Copy != "" {
		return p.loadFrom(ctx, s, p.Copy)
	}
	return data, err
}

func (p part) loadFrom(ctx context.Context, s store.Store, key string) ([]byte, error) {
	data, err := loadGzipped(ctx, s, key)
	if err == nil && xxh3.Hash(data) != p.Digest {
		return nil, model.Damaged(s.URL(key), errChecksum)
	}
	return data, err
}

// loadGzipped reads and unpacks an object that has to exist.
func loadGzipped(ctx context.Context, s store.Store, key string) ([]byte, error) {
	packed, _, err := s.Load(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, model.Damaged(s.URL(key), store.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, model.Damaged(s.URL(key), err)
	}
	data, err := io.ReadAll(unpacked)
	if err != nil {
		return nil, model.Damaged(s.URL(key), err)
	}
	return data, nil
}

// gzipWriters are reused, because making one takes over a megabyte, and longer than compressing most parts.
var gzipWriters = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

func gzipped(data []byte) []byte {
	var compressed bytes.Buffer
	w := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(w)
	w.Reset(&compressed)
	_, _ = w.Write(data) // writing to memory can't fail
	_ = w.Close()
	return compressed.Bytes()
}

// A partSaver writes the parts of one commit.
type partSaver struct {
	store    store.Store
	keys     Keys
	existing map[uint64]part // by digest
	atOnce   int             // how many parts of a list are encoded at the same time
}

// saveParts writes the parts of m that are not among old.
func saveParts(ctx context.Context, s store.Store, m *Manifest, old partLists) (partLists, error) {
	saver := partSaver{store: s, keys: m.Keys(), existing: map[uint64]part{}, atOnce: partsAtOnce}
	for _, p := range old.all() {
		if p.Copy != "" && !m.rewriteParts {
			saver.existing[p.Digest] = p
		}
	}
	endsPart := func(key string) bool { return xxh3.HashString(key)%filesPerPart == 0 }
	var lists partLists
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		names := slices.SortedFunc(maps.Values(m.Names), func(a, b Name) int { return cmp.Compare(a.URL, b.URL) })
		lists.Names, err = saveList(ctx, saver, names, func(name Name) bool { return endsPart(name.URL) })
		return err
	})
	group.Go(func() (err error) {
		archives := slices.SortedFunc(maps.Values(m.Archives), func(a, b *source.Archive) int { return cmp.Compare(a.URL, b.URL) })
		lists.Archives, err = saveList(ctx, saver, archives, func(archive *source.Archive) bool {
			return xxh3.HashString(archive.URL)%filesPerPart <= uint64(len(archive.Members)) // a large one ends its part sooner
		})
		return err
	})
	group.Go(func() (err error) {
		lists.Sources, err = saveList(ctx, saver, m.SortedSources(), func(s *source.Source) bool { return endsPart(strconv.FormatInt(s.ID, 10)) })
		return err
	})
	group.Go(func() (err error) {
		// In a backfill, the open uploads of a part's days take tens of megabytes.
		oneByOne := saver
		oneByOne.atOnce = 1
		lists.Days, err = saveList(ctx, oneByOne, m.allDays(), func(d *Day) bool { return d.Day%daysPerPart == 0 })
		return err
	})
	group.Go(func() (err error) {
		lists.LeftOut, err = saveList(ctx, saver, m.LeftOut, func(file LeftOutRecord) bool { return endsPart(file.URL) })
		return err
	})
	group.Go(func() (err error) {
		lists.Forgotten, err = saveList(ctx, saver, m.Forgotten, func(entry model.Forgotten) bool { return endsPart(entry.Hash) })
		return err
	})
	err := group.Wait()
	return lists, err
}

// saveList cuts a list after each item for which endsPart is true, and saves the parts.
func saveList[T any](ctx context.Context, saver partSaver, items []T, endsPart func(T) bool) ([]part, error) {
	var cut [][]T
	start := 0
	for i, item := range items {
		if endsPart(item) || i == len(items)-1 {
			cut = append(cut, items[start:i+1])
			start = i + 1
		}
	}
	parts := make([]part, len(cut))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(saver.atOnce)
	for i := range cut {
		group.Go(func() (err error) {
			parts[i], err = saver.save(ctx, cut[i])
			return err
		})
	}
	return parts, group.Wait()
}

func (v partSaver) save(ctx context.Context, items any) (part, error) {
	data, err := json.Marshal(items)
	if err != nil {
		return part{}, err
	}
	digest := xxh3.Hash(data)
	if p, found := v.existing[digest]; found {
		return p, nil
	}
	name := partsPrefix + v.keys.uniqueName()
	p := part{Key: name + partEnding, Copy: name + ".copy" + partEnding, Digest: digest}
	packed := gzipped(data)
	if err := store.Put(ctx, v.store, p.Key, packed); err != nil {
		return part{}, err
	}
	return p, store.Put(ctx, v.store, p.Copy, packed)
}
