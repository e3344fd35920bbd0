package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
)

// defaultSettings returns the ${variables} that the settings' flags take their defaults from.
func defaultSettings() map[string]string {
	variables := map[string]string{}
	for name, value := range new(settings.Default()).ByName() {
		variables[strings.ReplaceAll(name, "-", "_")] = value
	}
	return variables
}

// inheritedSettings returns the settings that a run takes from its warehouse: those
// that neither the command line, the environment nor the config file gives or resets.
func inheritedSettings(parsed *kong.Context, reset []string) ([]string, error) {
	var all []string
	for _, flag := range new(settings.Settings).Flags() {
		all = append(all, flag.Name)
	}
	decided := map[string]bool{}
	for _, path := range parsed.Path {
		if path.Flag != nil {
			decided[path.Flag.Name] = true
		}
	}
	for _, typed := range slices.Compact(slices.Sorted(slices.Values(reset))) {
		name := flagName(typed)
		if !slices.Contains(all, name) {
			return nil, model.Refusef("--reset %q is not a setting: give one of %s", typed, strings.Join(all, ", "))
		}
		if decided[name] {
			return nil, model.Refusef("--%s is both given and reset: drop --reset, or take it out of the flags, the environment and the config file", name)
		}
		decided[name] = true
	}
	return slices.DeleteFunc(all, func(name string) bool { return decided[name] }), nil
}

// flagName accepts the ways that people type the name of a flag, such as --visit-gap and VISIT_GAP.
func flagName(typed string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimLeft(strings.TrimSpace(typed), "-"), "_", "-"))
}
