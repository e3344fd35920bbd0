package rules

import (
	"bytes"
	"net/netip"
	"regexp"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
)

// A filter has one test for each include, exclude or host setting that is set.
type filter []fieldTest

type fieldTest struct {
	field  func(*model.Record) []byte
	passes textid.Memo[bool]
}

func (r *Rules) newFilter(s *settings.Settings) (filter, error) {
	var f filter
	request := func(record *model.Record) []byte { return record.Request }
	for _, setting := range []struct {
		flag        string
		expressions []string
		field       func(*model.Record) []byte
		mustMatch   bool
	}{
		{"--include-request", s.IncludeRequest, request, true},
		{"--exclude-request", s.ExcludeRequest, request, false},
		{"--exclude-agent", s.ExcludeAgent, settings.UIDField("agent"), false},
	} {
		patterns, err := compileAll(setting.flag, setting.expressions)
		if err != nil {
			return nil, err
		}
		if len(patterns) > 0 {
			f.add(setting.field, func(text []byte) bool { return patterns.match(text) == setting.mustMatch })
		}
	}
	if len(s.Hosts) > 0 {
		f.add(settings.UIDField("host"), func(host []byte) bool { return isAnyOf(host, s.Hosts) })
	}
	excluded, err := model.ParseNetworks("--exclude-addr", s.ExcludeAddr)
	if err != nil {
		return nil, err
	}
	if s.Anonymize {
		if err := checkExcludable(excluded); err != nil {
			return nil, err
		}
		excluded = r.addHashedAddrs(&f, excluded)
	}
	if len(excluded) > 0 {
		f.add(settings.UIDField("addr"), func(text []byte) bool {
			addr, _ := netip.ParseAddr(string(text)) // a host name is in no network
			return !excluded.Contain(addr)
		})
	}
	return f, nil
}

// addHashedAddrs adds a test that excludes the single addresses among some
// networks by their pseudonyms. It returns the other networks.
func (r *Rules) addHashedAddrs(f *filter, networks model.Networks) (wider model.Networks) {
	var addrs [][]byte
	for _, network := range networks {
		if network.IsSingleIP() {
			addrs = append(addrs, network.Addr().Unmap().AppendTo(nil))
		} else {
			wider = append(wider, network)
		}
	}
	if len(addrs) > 0 {
		f.add(AddrID, func(id []byte) bool {
			return !slices.ContainsFunc(addrs, func(addr []byte) bool { return bytes.Equal(id, r.Pseudonym(addr)) })
		})
	}
	return wider
}

func (f *filter) add(field func(*model.Record) []byte, passes func(text []byte) bool) {
	*f = append(*f, fieldTest{field: field, passes: memoize(passes)})
}

// passes reports whether a record passes every test. A test on a field that the format lacks passes.
func (f filter) passes(r *model.Record) bool {
	for i := range f {
		text := f[i].field(r)
		if text != nil && !f[i].passes.Of(text) {
			return false
		}
	}
	return true
}

// memoize caches a function whose result points to no memory.
func memoize[T any](compute func(text []byte) T) textid.Memo[T] {
	return textid.NewMemo(func(text []byte) (T, int) { return compute(text), 0 })
}

// isAnyOf reports whether text is one of words, in any letter case.
func isAnyOf(text []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytesutil.EqualFold(text, word) })
}

// A patternList is the compiled values of a flag that repeats.
type patternList []*regexp.Regexp

// match reports whether any of the patterns matches.
func (l patternList) match(text []byte) bool {
	return slices.ContainsFunc(l, func(pattern *regexp.Regexp) bool { return pattern.Match(text) })
}

func compileAll(flag string, expressions []string) (patternList, error) {
	var patterns patternList
	for _, expression := range expressions {
		pattern, err := compile(flag, expression)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func compile(flag, expression string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, model.Refusef("%s %q is not an RE2 expression: %w", flag, expression, err)
	}
	return pattern, nil
}
