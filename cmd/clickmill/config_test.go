package main

import (
	"io"
	"slices"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// FuzzConfig takes any config file through every parser of a flag's value. What is wrong must be refused.
func FuzzConfig(f *testing.F) {
	for _, config := range validConfigs {
		f.Add(config)
	}
	f.Fuzz(func(t *testing.T, config string) {
		err := checkConfig(t, config)
		if err != nil && (slices.Contains(validConfigs, config) || !model.IsRefusal(err)) {
			t.Errorf("%q: %v", config, err)
		}
	})
}

var validConfigs = []string{
	"input: [a, b]\nmemory: 1GiB\nmax-rejected: 5%\nfrom: 3d\nfield: {time: ts}\npage-statuses: [200, 301]\n",
	"uid: cookie:sid,addr+agent\npage-rule: ['^/(a)=>/$1_x']\nexclude-addr: 10.0.0.0/8\nlast_page_stay: &a 1m\nvisit-gap: *a\n",
}

func checkConfig(t *testing.T, config string) error {
	var line commandLine
	args := []string{"run", "--output=x", "--config", saved(t, config) + "/log1"}
	if _, err := newParser(&line, io.Discard, io.Discard).Parse(args); err != nil {
		return model.Refusef("%w", err)
	}
	logs := line.Run.logs(line.Run.Input)
	if _, err := line.Run.dates(&logs.Settings); err != nil {
		return err
	}
	if err := logs.Settings.Normalize(); err != nil {
		return err
	}
	_, err := rules.New(&logs.Settings)
	return err
}
