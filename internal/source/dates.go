package source

import (
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// Dates are the first and last day that fill {yyyy}, {mm} and {dd} in inputs. The zero value has no days.
type Dates struct{ From, To model.Day }

// expand returns the locations that each input stands for.
func (d Dates) expand(inputs []string) ([][]string, error) {
	if d != (Dates{}) && !slices.ContainsFunc(inputs, hasPlaceholders) {
		return nil, model.Refusef("--from and --to select files, never rows, and no --input has {yyyy}, {mm} or {dd} for them to fill")
	}
	locations := make([][]string, len(inputs))
	for i, input := range inputs {
		if !hasPlaceholders(input) {
			locations[i] = []string{input}
			continue
		}
		if d.From == 0 {
			return nil, model.Refusef("--input %q has placeholders for a date: say which days with --from and --to", input)
		}
		for day := d.From; day <= d.To; day++ {
			locations[i] = append(locations[i], withDate(input, day))
		}
		locations[i] = slices.Compact(locations[i]) // an input without {dd} is the same for a whole month
	}
	return locations, nil
}

func hasPlaceholders(input string) bool { return withDate(input, 0) != input }

func withDate(input string, day model.Day) string {
	date := day.String()
	return strings.NewReplacer("{yyyy}", date[:4], "{mm}", date[4:6], "{dd}", date[6:]).Replace(input)
}
