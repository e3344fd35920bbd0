package rules

import (
	"net/netip"
	"regexp"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
)

// A filter is the include, exclude and host settings. Each test is there only if it was asked for.
type filter []fieldTest

type fieldTest struct {
	field  func(*model.Record) []byte
	passes textid.Memo[bool]
}

func (f filter) passes(r *model.Record) bool {
	for i := range f {
		// A test on a field that the format lacks passes.
		if text := f[i].field(r); text != nil && !f[i].passes.Of(text) {
			return false
		}
	}
	return true
}

func (f *filter) add(field func(*model.Record) []byte, passes func(text []byte) bool) {
	*f = append(*f, fieldTest{field, textid.NewMemo(func(text []byte) (bool, int) { return passes(text), 0 })})
}

func newFilter(s *settings.Settings) (f filter, err error) {
	request := func(r *model.Record) []byte { return r.Request }
	for _, test := range []struct {
		flag        string
		expressions []string
		field       func(*model.Record) []byte
		mustMatch   bool
	}{
		{"--include-request", s.IncludeRequest, request, true},
		{"--exclude-request", s.ExcludeRequest, request, false},
		{"--exclude-agent", s.ExcludeAgent, settings.UIDField("agent"), false},
	} {
		patterns := make([]*regexp.Regexp, len(test.expressions))
		for i, expression := range test.expressions {
			if patterns[i], err = compile(test.flag, expression); err != nil {
				return nil, err
			}
		}
		if len(patterns) > 0 {
			f.add(test.field, func(text []byte) bool {
				return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.Match(text) }) == test.mustMatch
			})
		}
	}
	if len(s.Hosts) > 0 {
		f.add(settings.UIDField("host"), func(host []byte) bool {
			return slices.ContainsFunc(s.Hosts, func(name string) bool { return bytesutil.EqualFold(host, name) })
		})
	}
	networks, err := model.ParseNetworks("--exclude-addr", s.ExcludeAddr)
	if len(networks) > 0 {
		f.add(settings.UIDField("addr"), func(text []byte) bool {
			addr, _ := netip.ParseAddr(string(text)) // a host name is in no network
			return !networks.Contain(addr)
		})
	}
	return f, err
}

func compile(flag, expression string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, model.Refusef("%s %q is not an RE2 expression: %w", flag, expression, err)
	}
	return pattern, nil
}
