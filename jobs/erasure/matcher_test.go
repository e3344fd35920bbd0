package erasure

import (
	"bytes"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/jobs/rules"
)

const requestedAt = 1000

func matcherOf(t testing.TB, people ...string) *Matcher {
	lineRules, err := rules.New(new(settings.Default()))
	if err != nil {
		t.Fatal(err)
	}
	list := model.ForgottenList{Salt: "salt"}
	for _, text := range people {
		person, err := ByIDOrAddr(text)
		if err != nil {
			t.Fatal(err)
		}
		list.Entries = Merge(list.Entries, person.Entries(NewHasher(list.Salt), lineRules, requestedAt))
	}
	return NewMatcher(&list)
}

// A change would bring back everyone whom existing warehouses have forgotten.
func TestTheHashesStayTheSame(t *testing.T) {
	if got := NewHasher("salt").Entry([]byte("ann")); got.Hash != "43e65e7f7ea7c28977d9a35c20b581e4" || got.Hint != 6319692 {
		t.Errorf("got %+v", got)
	}
}

func TestWhichLinesMatch(t *testing.T) {
	m := matcherOf(t, "ann", "42.0", "192.0.2.1")
	for _, c := range []struct {
		uid, user, device, addr string
		time                    int64
		want                    bool
	}{
		{uid: "ann", want: true},
		{uid: "42", want: true},
		{uid: "ann", time: requestedAt, want: true},
		{uid: "ann", time: requestedAt + 1},
		{uid: "anna"},
		{uid: "cookie", user: "ann", want: true},
		{uid: "cookie", user: "null", device: "ann", want: true},
		{uid: "bob", user: "bob", device: "ann"},
		{uid: "bob", user: "bob", addr: "192.0.2.1", want: true},
		{uid: "bob", addr: "::ffff:192.0.2.1", want: true},
		{uid: "bob", addr: "192.0.2.10"},
	} {
		r := model.Record{UID: []byte(c.uid), User: []byte(c.user), Device: []byte(c.device), Addr: []byte(c.addr), Time: c.time}
		if got := m.Line(&r); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWhichTextsMatch(t *testing.T) {
	m := matcherOf(t, "ann@example.com", "192.0.2.1")
	for text, want := range map[string]bool{
		"192.0.2.1": true, "from 192.0.2.1:443": true, `{"user":"ann@example.com`: true,
		"": false, "192.0.2.10": false, "joann@example.com": false, "åann@example.com": false,
	} {
		if got := m.Text([]byte(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if !m.Visitor([]byte("192.0.2.1|Firefox")) || m.Visitor([]byte("192.0.2.2|Firefox")) {
		t.Error("a uid made of an address and an agent is judged wrongly")
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("ann"))
	f.Add([]byte("GET /anna \xff"))
	m := matcherOf(f, "ann")
	f.Fuzz(func(t *testing.T, text []byte) {
		if m.Text(text) && !bytes.Contains(text, []byte("ann")) {
			t.Error("it finds an id that is not there")
		}
		if !m.Text(append(text, " ann"...)) {
			t.Error("it misses the id")
		}
	})
}
