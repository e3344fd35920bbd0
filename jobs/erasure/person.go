package erasure

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A Person is someone to forget, known by an id or by an address.
type Person struct {
	spellings []string // that a warehouse may have stored
	isAddr    bool
}

// The errors don't quote their input, since messages end up in logs.
var (
	errNoID   = errors.New("it is empty, or a placeholder that names nobody")
	errNoAddr = errors.New("it is not one IP address or host name")
)

// ByID returns the person with a uid, a user id or a device id.
func ByID(id string) (Person, error) {
	clean := rules.CleanID([]byte(id))
	if clean == nil || strings.TrimSpace(id) == "" {
		return Person{}, errNoID
	}
	return Person{spellings: []string{string(clean)}}, nil
}

// hostName matches what a server that looks up its clients logs. Its last label has a letter, so a mistyped address is none.
var hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[A-Za-z][\w-]*$`)

// ByAddr returns whoever has used an address.
func ByAddr(text string) (Person, error) {
	p := Person{spellings: []string{text}, isAddr: true}
	addr, err := netip.ParseAddr(text)
	if err != nil && !hostName.MatchString(text) {
		return Person{}, errNoAddr
	}
	if err != nil {
		return p, nil
	}
	// Parsers store the canonical form, but release 0.1 stored what was logged.
	p.spellings = append(p.spellings, addr.Unmap().String(), netip.AddrFrom16(addr.As16()).String())
	slices.Sort(p.spellings)
	p.spellings = slices.Compact(p.spellings)
	return p, nil
}

// ByIDOrAddr takes an IP address for an address, and any other text for an id.
func ByIDOrAddr(text string) (Person, error) {
	if _, err := netip.ParseAddr(text); err == nil {
		return ByAddr(text)
	}
	return ByID(text)
}

// Entries returns what erases the person's lines up to an instant. With --anonymize
// they are made from pseudonyms, so that only the key lets anyone test a guess.
func (p Person) Entries(h Hasher, r *rules.Rules, until int64) []model.Forgotten {
	var entries []model.Forgotten
	for _, spelling := range p.spellings {
		stored := r.Pseudonym([]byte(spelling))
		entry := h.Entry(stored)
		entry.Length = len(stored)
		if p.isAddr {
			entry.AddrUntil = until
		} else {
			entry.IDUntil = until
		}
		entries = append(entries, entry)
	}
	return entries
}
