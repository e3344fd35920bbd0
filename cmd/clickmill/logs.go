package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
)

// logFlags say which logs to read, how, and what their lines mean.
type logFlags struct {
	Exclude []string `group:"Input" sep:"none" placeholder:"GLOB" help:"Pass over these files. Repeats."`
	From    date     `group:"Input" placeholder:"D" help:"The first day for {yyyy}, {mm} and {dd} in the input: a date, today, yesterday or 3d (ago)."`
	To      date     `group:"Input" placeholder:"D" help:"The last such day. Default: today."`

	LogFormat    string   `group:"Reading" placeholder:"FORMAT" help:"A format's name, an nginx log_format or an Apache LogFormat. Default: found for each file."`
	Field        []string `group:"Reading" placeholder:"ROLE=NAME" help:"The field of an event log that holds time, user, page, event, addr, referer, agent, session or received. Repeats."`
	Columns      []string `group:"Reading" placeholder:"NAME" help:"The columns of a file with no header."`
	TimeFormat   string   `group:"Reading" placeholder:"FORMAT" help:"How times are spelled, such as '%d/%m/%Y %H:%M:%S'."`
	Encoding     string   `group:"Reading" placeholder:"NAME" help:"The character set, if not UTF-8."`
	TrustedProxy []string `group:"Reading" placeholder:"CIDR" help:"Public proxies to pass over in X-Forwarded-For."`

	Format         string         `group:"Settings" default:"${format}" help:"text or parquet."`
	Compression    string         `group:"Settings" placeholder:"NAME" help:"For text, none (default) or gzip; for Parquet, snappy (default) or zstd."`
	VisitGap       time.Duration  `group:"Settings" default:"${visit_gap}" help:"A longer pause ends a visit. At most 6h."`
	LastPageStay   *time.Duration `group:"Settings" placeholder:"DURATION" help:"The page_staylong of a visit's last page. Default: NULL."`
	Timezone       string         `group:"Settings" placeholder:"ZONE" help:"The tables' clock, as an IANA name. Default: as logged."`
	UID            []string       `group:"Settings" name:"uid" default:"${uid}" help:"The visitor is the first of these with a value: user, addr, agent, cookie:NAME, query:NAME or a field's name; + joins them."`
	PageMethods    []string       `group:"Settings" default:"${page_methods}" help:"The methods of page views."`
	PageStatuses   []int          `group:"Settings" default:"${page_statuses}" help:"The statuses of page views."`
	KeepCrawlers   bool           `group:"Settings" help:"Count agents that declare a program."`
	KeepDuplicates bool           `group:"Settings" help:"Count a visitor's repeats of a request within one second."`
	PageWithHost   bool           `group:"Settings" help:"Put the host before each page."`
	IncludeRequest []string       `group:"Settings" sep:"none" placeholder:"RE" help:"Count only requests that match. Repeats."`
	ExcludeRequest []string       `group:"Settings" sep:"none" placeholder:"RE" help:"Don't count requests that match. Repeats."`
	ExcludeAgent   []string       `group:"Settings" sep:"none" placeholder:"RE" help:"Don't count agents that match. Repeats."`
	ExcludeAddr    []string       `group:"Settings" placeholder:"CIDR" help:"Don't count these addresses."`
	Host           []string       `group:"Settings" placeholder:"NAME" help:"Count only these sites."`
	PageRule       []string       `group:"Settings" sep:"none" placeholder:"'RE=>TEXT'" help:"Rewrite pages; the first rule that matches wins. Repeats."`
	PageviewEvent  []string       `group:"Settings" default:"${pageview_event}" help:"The types of event that are page views."`
}

// defaultSettings returns the ${variables} of the flags above.
func defaultSettings() map[string]string {
	variables := map[string]string{}
	for name, value := range new(model.DefaultSettings()).ByName() {
		variables[strings.ReplaceAll(name, "-", "_")] = value
	}
	return variables
}

func (f *logFlags) logs(inputs []string) (logs coordinator.Logs, err error) {
	logs.Selection = source.Selection{Inputs: inputs, Exclude: f.Exclude}
	logs.Reading = source.Options{Encoding: f.Encoding, Options: logformat.Options{
		Format: f.LogFormat, Columns: f.Columns, TimeFormat: f.TimeFormat, TrustedProxies: f.TrustedProxy, Fields: map[string]string{},
	}}
	for _, field := range f.Field {
		role, name, _ := strings.Cut(field, "=")
		logs.Reading.Fields[strings.TrimSpace(role)] = strings.TrimSpace(name)
	}
	logs.Settings = model.Settings{
		Format: f.Format, Compression: f.Compression, VisitGap: f.VisitGap, LastPageStay: f.LastPageStay, Timezone: f.Timezone,
		UID: f.UID, PageMethods: f.PageMethods, PageStatuses: f.PageStatuses, PageViewEvents: f.PageviewEvent,
		KeepCrawlers: f.KeepCrawlers, KeepDuplicates: f.KeepDuplicates, PageWithHost: f.PageWithHost, PageRules: f.PageRule,
		IncludeRequest: f.IncludeRequest, ExcludeRequest: f.ExcludeRequest, ExcludeAgent: f.ExcludeAgent,
		ExcludeAddr: f.ExcludeAddr, Hosts: f.Host, Lists: model.DefaultSettings().Lists,
	}
	zone, err := logs.Settings.Zone()
	if err == nil && f.From+f.To != "" {
		logs.Dates.From, logs.Dates.To, err = dayRange(f.From, cmp.Or(f.To, "today"), zone)
	}
	return logs, err
}
