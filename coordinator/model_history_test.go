package coordinator_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
)

// This file is the plain model of the tables that depend on earlier days. It works from the rows of the fact tables.

var historyTables = []string{"dim_user", "dim_page", "dim_referer", "dim_agent", "dim_date", "dw_active_users", "dw_retention"}

// A sighting is a row of a fact table that has a dimension's key.
type sighting struct {
	dimension, key string
	day            string // of the row
	first          string // the first day that it gives the key: for a visitor, the day on which the visit began
	order          string // among the key's sightings with that first day
	described      string // the dimension's other columns
	isForgotten    bool
}

// A past is the sightings of pruned days.
type past struct {
	before    string // no day before it has facts
	sightings []sighting
}

// records returns the rows of a table as values by column.
func records(facts tabletest.Tables, table string) (list []map[string]string) {
	for _, row := range facts[table] {
		values := strings.Split(row, "|")
		record := map[string]string{"datestr": values[0]}
		for i, column := range tables.Named(table)[0].Schema.Columns {
			record[column.Name] = values[i+1]
		}
		list = append(list, record)
	}
	return list
}

func sightingsIn(facts tabletest.Tables) (all []sighting) {
	add := func(dimension, key, day, described string) {
		if key != null {
			all = append(all, sighting{dimension: dimension, key: key, day: day, first: day, order: described, described: described})
		}
	}
	visits := map[string]sighting{}
	for _, v := range records(facts, "ods_click_stream_visit") {
		s := sighting{dimension: "dim_user", key: v["uid"], day: v["datestr"], first: v["datestr"], order: "0" + v["ts"] + v["session"]}
		continued := "1" // visits that are known only from the next day come last, in the order of their stored form
		for i, column := range []string{"entry_page", "channel", "source", "campaign", "device", "country"} {
			s.described += "|" + v[column]
			if v[column] != null {
				continued += fmt.Sprintf("%c%c%s", i, len(v[column]), v[column])
			}
		}
		all = append(all, s)
		s.order = continued
		visits[v["session"]] = s
	}
	for _, l := range slices.Concat(records(facts, "ods_click_pageviews"), records(facts, "ods_click_events")) {
		add("dim_page", l["page"], l["datestr"], "")
		if s := visits[l["session"]]; s.first < l["datestr"] {
			s.day = l["datestr"]
			all = append(all, s)
		}
		for _, r := range referers {
			if r.url == l["http_referer"] && r.isInternalTo(l["site"]) {
				add("dim_referer", r.host, l["datestr"], "|"+r.domain+"|"+r.source+"|internal")
				if r.host != null {
					all[len(all)-1].order = "" // it wins over the day's other sightings
				}
			} else if r.url == l["http_referer"] {
				add("dim_referer", r.host, l["datestr"], "|"+r.domain+"|"+r.source+"|"+r.kind)
			}
		}
	}
	for _, l := range records(facts, "ods_weblog_detail") {
		add("dim_agent", l["http_user_agent"], l["datestr"], "|"+agents[l["http_user_agent"]].row())
	}
	return all
}

// since returns the sightings on the days that stay.
func (p past) since(facts tabletest.Tables) []sighting {
	return slices.DeleteFunc(sightingsIn(facts), func(s sighting) bool { return s.day < p.before })
}

// prune returns the past after a prune, given the facts as they were.
func (p past) prune(facts tabletest.Tables, before string) past {
	next := past{before: max(before, p.before), sightings: slices.Clone(p.sightings)}
	hasPruned := len(p.sightings) > 0 && before > p.before
	for _, s := range p.since(facts) {
		if s.day < next.before {
			next.sightings = append(next.sightings, s)
			hasPruned = true
		}
	}
	if hasPruned {
		next.forgetSpareKeys(facts)
	}
	return next
}

// forgetSpareKeys forgets the keys that no day since the pruned ones has.
func (p past) forgetSpareKeys(facts tabletest.Tables) {
	stays := map[string]bool{}
	for _, s := range p.since(facts) {
		stays[s.dimension+s.key] = true
	}
	for i, s := range p.sightings {
		if !stays[s.dimension+s.key] {
			p.sightings[i].isForgotten = true
		}
	}
}

// complete returns the tables of a warehouse with this past. Facts has the rows of all days, the pruned ones too.
func (p past) complete(facts tabletest.Tables) tabletest.Tables {
	complete := tabletest.Tables{}
	for table, rows := range facts {
		for _, row := range rows {
			if row >= p.before && !slices.Contains(historyTables, table) {
				complete[table] = append(complete[table], row)
			}
		}
	}
	row := func(table, format string, values ...any) {
		complete[table] = append(complete[table], fmt.Sprintf(format, values...))
	}

	all := slices.Concat(p.sightings, p.since(facts))
	slices.SortFunc(all, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.order, b.order)) })
	firsts, isInUse, activeOn := map[string]sighting{}, map[string]bool{}, map[string]map[string]bool{}
	for _, s := range all {
		if _, known := firsts[s.dimension+s.key]; !known && !s.isForgotten {
			firsts[s.dimension+s.key] = s
		}
		if s.day >= p.before {
			isInUse[s.dimension+s.key] = true
		}
		if s.dimension == "dim_user" {
			if activeOn[s.first] == nil {
				activeOn[s.first] = map[string]bool{}
			}
			activeOn[s.first][s.key] = true
		}
	}
	for id := range isInUse {
		switch s := firsts[id]; s.dimension {
		case "dim_user":
			row(s.dimension, "%s|%s%s", s.key, s.first, s.described)
		case "dim_page":
			row(s.dimension, "%s|%s|%s", s.key, cmp.Or(places[s.key], "/|1"), s.first)
		default:
			row(s.dimension, "%s%s", s.key, s.described)
		}
	}

	for day, users := range activeOn {
		if day < p.before {
			continue
		}
		cohorts := map[string]int{}
		for uid := range users {
			cohorts[firsts["dim_user"+uid].first]++
		}
		for cohort, n := range cohorts {
			row("dw_retention", "%s|%s|%d|%d", day, cohort, dateOf(day).Sub(dateOf(cohort))/(24*time.Hour), n)
		}
		within := func(days int) int {
			distinct := map[string]bool{}
			for back := range days {
				maps.Copy(distinct, activeOn[dateOf(day).AddDate(0, 0, -back).Format("20060102")])
			}
			return len(distinct)
		}
		row("dw_active_users", "%s|%d|%d|%d|%d|%d", day, len(users), cohorts[day], len(users)-cohorts[day], within(7), within(30))
	}

	if lines := complete["ods_weblog_detail"]; len(lines) > 0 {
		for t := dateOf(slices.Min(lines)); !t.After(dateOf(slices.Max(lines))); t = t.AddDate(0, 0, 1) {
			year, week := t.ISOWeek()
			weekday := cmp.Or(int(t.Weekday()), 7)
			row("dim_date", "%s|%d|%s|%d-W%02d|%d", t.Format("20060102|2006-01-02|2006"), (t.Month()-1)/3+1, t.Format("1|2"), year, week, weekday)
		}
	}
	for _, rows := range complete {
		slices.Sort(rows)
	}
	return complete
}

// places has the section and the depth of the pages that are not one name below the root.
var places = map[string]string{"/": "/|0", "/blog/post": "/blog|2"}

// dateOf reads the datestr at the start of a text.
func dateOf(text string) time.Time {
	t, _ := time.Parse("20060102", text[:8])
	return t
}
