package main

import (
	"io"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs"
)

// FuzzConfig takes any config file through every parser of a flag's value. What is wrong must be refused.
func FuzzConfig(f *testing.F) {
	f.Add("input: [a, b]\nmemory: 1GiB\nmax-rejected: 5%\nfrom: 3d\nfield: {time: ts}\npage-statuses: [200, 301]\n")
	f.Add("uid: cookie:sid,addr+agent\npage-rule: ['^/(a)=>/$1_x']\nexclude-addr: 10.0.0.0/8\nlast_page_stay: &a 1m\nvisit-gap: *a\n")
	f.Fuzz(func(t *testing.T, config string) {
		var line commandLine
		if _, err := newParser(&line, io.Discard, io.Discard).Parse([]string{"run", "--output=x", "--config", saved(t, config) + "/log1"}); err != nil {
			return
		}
		logs, err := line.Run.logs(line.Run.Input)
		if err == nil {
			err = logs.Settings.Normalize()
		}
		if err == nil {
			_, err = jobs.NewRules(&logs.Settings)
		}
		if err != nil && !model.IsRefusal(err) {
			t.Errorf("%q: %v", config, err)
		}
	})
}
