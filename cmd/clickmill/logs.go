package main

import (
	"cmp"
	"strings"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
)

// logFlags say which logs to read, how, and what their lines mean.
type logFlags struct {
	Exclude []string `group:"Input" sep:"none" placeholder:"GLOB" help:"Pass over these files. Repeats."`
	From    date     `group:"Input" placeholder:"D" help:"The first day for {yyyy}, {mm} and {dd} in the input: a date, today, yesterday or 3d (ago)."`
	To      date     `group:"Input" placeholder:"D" help:"The last such day. Default: today."`

	LogFormat    string   `group:"Reading" placeholder:"FORMAT" help:"A format's name, an nginx log_format or an Apache LogFormat. Default: found for each file."`
	Field        []string `group:"Reading" placeholder:"ROLE=NAME" help:"The field that fills a role: time, date, user, device, page, event, id, addr, forwarded, referer, agent, method, status, host, bytes, duration, content-type, revenue, session or received. Repeats."`
	Columns      []string `group:"Reading" placeholder:"NAME" help:"The columns of a file with no header."`
	TimeFormat   string   `group:"Reading" placeholder:"FORMAT" help:"How times are spelled, such as '%d/%m/%Y %H:%M:%S'."`
	Encoding     string   `group:"Reading" placeholder:"NAME" help:"The character set, if not UTF-8."`
	TrustedProxy []string `group:"Reading" placeholder:"CIDR" help:"Public proxies to pass over in X-Forwarded-For."`

	Settings settings.Settings `embed:"" group:"Settings"`
}

func (f *logFlags) logs(inputs []string) (logs coordinator.Logs) {
	logs.Selection = source.Selection{Inputs: inputs, Exclude: f.Exclude}
	logs.Reading = source.Options{Encoding: f.Encoding, Options: logformat.Options{
		Format: f.LogFormat, Columns: f.Columns, TimeFormat: f.TimeFormat, TrustedProxies: f.TrustedProxy, Fields: map[string]string{},
	}}
	for _, field := range f.Field {
		role, name, _ := strings.Cut(field, "=")
		logs.Reading.Fields[strings.TrimSpace(role)] = strings.TrimSpace(name)
	}
	logs.Settings = f.Settings
	return logs
}

// dates returns the days of --from and --to. The settings' time zone says when today is.
func (f *logFlags) dates(settings *settings.Settings) (dates source.Dates, err error) {
	zone, err := settings.Zone()
	if err != nil || f.From == "" && f.To == "" {
		return dates, err
	}
	dates.From, dates.To, err = dayRange(f.From, cmp.Or(f.To, "today"), zone)
	return dates, err
}
