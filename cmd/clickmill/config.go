package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

// fallbacks gives flags that aren't on the command line their values from the
// environment, or else from the --config file.
type fallbacks struct {
	config map[string][]string // by flag
}

// variableOf returns the environment variable of a flag.
func variableOf(flag string) string {
	return "CLICKMILL_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Validate implements kong.Resolver.
func (f *fallbacks) Validate(*kong.Application) error { return nil }

// Resolve implements kong.Resolver. It returns nil for a flag that neither source sets.
func (f *fallbacks) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if flag.Name == "help" || flag.Name == "version" {
		return nil, nil
	}
	values := f.config[flag.Name]
	if value := os.Getenv(variableOf(flag.Name)); value != "" {
		values = strings.Split(strings.TrimSpace(value), "\n")
	}
	switch {
	case len(values) == 0:
		return nil, nil
	case flag.IsSlice() && flag.Tag.Sep == -1: // its values may hold commas, so they can't be joined
		list := make([]any, len(values))
		for i, value := range values {
			list[i] = value
		}
		return list, nil
	case flag.IsSlice() || len(values) == 1:
		return strings.Join(values, ","), nil
	default:
		return nil, fmt.Errorf("takes one value, not %d", len(values))
	}
}

// BeforeResolve reads the config file. Kong calls it once the command line is parsed.
func (*commandLine) BeforeResolve(ctx *kong.Context) error {
	f := &fallbacks{}
	ctx.AddResolver(f)
	path := os.Getenv(variableOf("config"))
	for _, flag := range ctx.Flags() {
		if flag.Name == "config" {
			path = cmp.Or(ctx.FlagValue(flag).(string), path)
		}
	}
	if path == "" {
		return nil
	}
	return f.read(path, ctx.Model.Node)
}

func (f *fallbacks) read(path string, app *kong.Node) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	var entries map[string]yaml.Node
	if err := yaml.Unmarshal(data, &entries); err != nil {
		return fmt.Errorf("%s is not a YAML map of flags to values: %w", path, err)
	}
	known := configurableFlags(app)
	f.config = map[string][]string{}
	for key, node := range entries {
		name := flagName(key)
		if !known[name] {
			return fmt.Errorf("%s line %d: unknown key %q: keys are the names of flags", path, node.Line, key)
		}
		if _, twice := f.config[name]; twice {
			return fmt.Errorf("%s sets %s twice, in two spellings: keep one", path, name)
		}
		f.config[name], err = valuesOf(&node)
		if err != nil {
			return fmt.Errorf("%s: %s takes a value or a list of values: %w", path, key, err)
		}
	}
	return nil
}

// configurableFlags returns the names of all commands' flags, so that one file can serve them all.
func configurableFlags(app *kong.Node) map[string]bool {
	names := map[string]bool{}
	for _, command := range app.Leaves(false) {
		for _, group := range command.AllFlags(false) {
			for _, flag := range group {
				names[flag.Name] = true
			}
		}
	}
	delete(names, "config")
	return names
}

// valuesOf keeps values as they were typed. A map gives KEY=VALUE, as --field takes it.
func valuesOf(node *yaml.Node) (values []string, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return valuesOf(node.Alias)
	case yaml.ScalarNode:
		if node.ShortTag() != "!!null" {
			values = []string{node.Value}
		}
	case yaml.MappingNode:
		var pairs map[string]string
		err = node.Decode(&pairs)
		for key, value := range pairs {
			values = append(values, key+"="+value)
		}
	default:
		err = node.Decode(&values)
	}
	return values, err
}
