package settings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// compressions are those of each format, the default first.
var compressions = map[string][]string{"text": {"none", "gzip"}, "parquet": {"snappy", "zstd"}, "iceberg": {"snappy", "zstd"}}

// Normalize refuses settings that are out of range, and puts the rest in one
// form, so that settings which mean the same are equal.
func (s *Settings) Normalize() error {
	if err := s.normalizeFormat(); err != nil {
		return err
	}
	if err := s.checkRanges(); err != nil {
		return err
	}
	s.normalizeTables()
	s.normalizeUID()
	s.normalizeSets()
	return s.checkLists()
}

// normalizeFormat also fills in the format's default compression.
func (s *Settings) normalizeFormat() error {
	s.Format = strings.ToLower(s.Format)
	allowed := compressions[s.Format]
	if allowed == nil {
		return model.Refusef("--format %q is not text, parquet or iceberg", s.Format)
	}
	s.Compression = cmp.Or(strings.ToLower(s.Compression), allowed[0])
	if !slices.Contains(allowed, s.Compression) {
		return model.Refusef("--compression %q is not one that --format %s takes: use %s", s.Compression, s.Format, strings.Join(allowed, " or "))
	}
	return nil
}

func (s *Settings) checkRanges() error {
	if s.VisitGap < time.Second || s.VisitGap > MaxVisitGap || s.VisitGap%time.Second != 0 {
		return model.Refusef("--visit-gap %v is not a whole number of seconds from 1s to 6h", s.VisitGap)
	}
	if stay := s.LastPageStay; stay != nil && (*stay < 0 || *stay%time.Second != 0) {
		return model.Refusef("--last-page-stay %v is not a whole number of seconds, 0 or more", *stay)
	}
	for _, status := range s.PageStatuses {
		if status < 0 || status > 999 {
			return model.Refusef("--page-statuses %d is not an HTTP status", status)
		}
	}
	return nil
}

// normalizeTables splits the list at commas. The flag parser can't, because it would take "-name" for a flag.
func (s *Settings) normalizeTables() {
	names := strings.FieldsFunc(strings.Join(s.Tables, ","), func(r rune) bool { return r == ',' })
	s.Tables = normalizeEach(names, strings.ToLower)
	if slices.Equal(s.Tables, []string{"all"}) {
		s.Tables = nil
	}
}

// normalizeSets sorts the lists whose order means nothing, and drops their repeats.
func (s *Settings) normalizeSets() {
	s.PageStatuses = asSet(s.PageStatuses)
	s.PageMethods = asSet(normalizeEach(s.PageMethods, strings.ToUpper))
	s.Sites = asSet(normalizeEach(s.Sites, normalizeSite))
	for _, caseless := range []*[]string{&s.Hosts, &s.PageViewEvents, &s.ExcludeAddr, &s.Redact, &s.PageParams} {
		*caseless = asSet(normalizeEach(*caseless, strings.ToLower))
	}
	for _, verbatim := range []*[]string{&s.IncludeRequest, &s.ExcludeRequest, &s.ExcludeAgent, &s.PageRequests, &s.KeepFields} {
		*verbatim = asSet(*verbatim)
	}
}

// checkLists checks the lists once they are normalized.
func (s *Settings) checkLists() error {
	if len(s.UID) == 0 || len(s.PageMethods) == 0 || len(s.PageStatuses) == 0 {
		return model.Refusef("with an empty --uid, --page-methods or --page-statuses, no line could be a page view")
	}
	for _, site := range s.Sites {
		if !IsSiteName(site) {
			return model.Refusef("--site %q is not a domain like example.com", site)
		}
	}
	return nil
}

func normalizeEach(texts []string, normalize func(string) string) (normalized []string) {
	for _, text := range texts {
		normalized = append(normalized, normalize(strings.TrimSpace(text)))
	}
	return normalized
}

func asSet[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }
