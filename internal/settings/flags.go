package settings

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// A Flag is one setting as the command line has it.
type Flag struct {
	Name string // without dashes
	// Values has an element for each time that the flag is given, and none if it is not set.
	Values []string
}

// Text is the flag's values with commas between them. A value may hold a comma
// itself, so compare flags by their Values.
func (f Flag) Text() string { return strings.Join(f.Values, ",") }

// String describes the values for a message, so that different values never look alike.
func (f Flag) String() string {
	if len(f.Values) == 0 {
		return "not set"
	}
	quoted := slices.Clone(f.Values)
	for i, value := range quoted {
		if value == "" || value == "not set" || strings.ContainsAny(value, `,"`) {
			quoted[i] = fmt.Sprintf("%q", value)
		}
	}
	return strings.Join(quoted, ",")
}

// fields yields each setting that has a flag, by the flag's name.
func (s *Settings) fields() iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range reflect.ValueOf(s).Elem().Fields() {
			name := field.Tag.Get("name")
			if name != "" && !yield(name, value) {
				return
			}
		}
	}
}

// Flags returns every setting that has a flag, set or not.
func (s *Settings) Flags() []Flag {
	var flags []Flag
	for name, value := range s.fields() {
		flags = append(flags, Flag{Name: name, Values: flagValues(value)})
	}
	return flags
}

// ByName returns the Text of each flag that is set.
func (s *Settings) ByName() map[string]string {
	texts := map[string]string{}
	for _, flag := range s.Flags() {
		if len(flag.Values) > 0 {
			texts[flag.Name] = flag.Text()
		}
	}
	return texts
}

func flagValues(value reflect.Value) []string {
	if value.IsZero() {
		return nil
	}
	if value.Kind() != reflect.Slice {
		return []string{fmt.Sprint(reflect.Indirect(value))}
	}
	var values []string
	for _, element := range value.Seq2() {
		values = append(values, fmt.Sprint(element))
	}
	return values
}

// A Change is a setting with two different values.
type Change struct{ From, To Flag }

// ChangesFrom returns the settings that differ from earlier ones. Both must be normalized.
func (s *Settings) ChangesFrom(earlier *Settings) []Change {
	var changes []Change
	flags := s.Flags()
	for i, old := range earlier.Flags() {
		if !slices.Equal(old.Values, flags[i].Values) {
			changes = append(changes, Change{From: old, To: flags[i]})
		}
	}
	return changes
}
