package storetest

import (
	"slices"
	"testing"

	"github.com/clickmill/clickmill/internal/store"
)

func TestWrappersKeepTheContract(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, new(Faults).Wrap(new(Recorder).Wrap(Open(t, t.TempDir())))) })
	}
}

func TestFaults(t *testing.T) {
	// The operations of two Puts are Create, Write, Finish, Create, Write, Finish.
	for name, c := range map[string]struct {
		faults  *Faults
		keys    []string
		scratch int
	}{
		"a failed Create that took effect": {&Faults{N: 1, TakesEffect: true}, []string{"k2"}, 0},
		"a failed Write":                   {&Faults{N: 2}, []string{"k2"}, 0},
		"a failed Finish":                  {&Faults{N: 3}, []string{"k2"}, 0},
		"a failed Finish that took effect": {&Faults{N: 3, TakesEffect: true}, []string{"k1", "k2"}, 0},
		"killed before Finish":             {&Faults{N: 3, Kill: true}, nil, 1},
		"killed after Finish":              {&Faults{N: 3, Kill: true, TakesEffect: true}, []string{"k1"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inner := Open(t, t.TempDir())
			seen := 0
			c.faults.After = func(Op) { seen++ }
			s := c.faults.Wrap(inner)
			wantError(t, store.Put(t.Context(), s, "k1", []byte("data")), ErrInjected)
			if err := store.Put(t.Context(), s, "k2", []byte("data")); isInjected(err) != c.faults.Kill {
				t.Errorf("the second Put gives %v", err)
			}
			wantKeys(t, inner, "k", c.keys...)
			if left := Keys(t, inner, StagingPrefix); len(left) != c.scratch {
				t.Errorf("scratch files are %q, want %d", left, c.scratch)
			}
			if op, ok := c.faults.Failed(); !ok || op.Key != "k1" || seen != c.faults.count {
				t.Errorf("failed at %v, %v; After saw %d of %d", op, ok, seen, c.faults.count)
			}
		})
	}
}

func TestKillReleasesLocksAndEndsReads(t *testing.T) {
	inner := Open(t, t.TempDir())
	put(t, inner, "a", "data")
	s := (&Faults{N: 4, Kill: true}).Wrap(inner)
	unlock, err := s.(store.Locker).TryLock("run")
	must(t, err)
	defer unlock()
	_, err = inner.(store.Locker).TryLock("run")
	wantError(t, err, store.ErrConflict)
	body, err := s.Read(t.Context(), "a", "", 0, 4)
	must(t, err)
	defer body.Close()
	_, err = body.Read(make([]byte, 1))
	must(t, err)

	wantError(t, s.Delete(t.Context(), "a"), ErrInjected)
	_, err = body.Read(make([]byte, 1))
	wantError(t, err, ErrInjected)
	next, err := inner.(store.Locker).TryLock("run")
	must(t, err)
	next()
}

func TestRecorder(t *testing.T) {
	var r Recorder
	s := r.Wrap(Open(t, t.TempDir()))
	put(t, s, "a", "data")
	put(t, s, "a", "again")
	put(t, s, "b", "data")
	if got := r.Ops("Finish", "a"); len(got) != 2 {
		t.Errorf("finished %v", got)
	}
	must(t, s.Delete(t.Context(), "a", "b"))
	if got := r.Ops("", "b"); len(got) != 4 || !slices.Equal(got[3:], []Op{{Name: "Delete", Key: "b"}}) {
		t.Errorf("the operations on b are %v", got)
	}
}
