package source

import (
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// Dates are the days, inclusive, that fill {yyyy}, {mm} and {dd} in inputs. Zero is none.
type Dates struct{ From, To model.Day }

// fill returns the locations that each input stands for.
func (d Dates) fill(inputs []string) ([][]string, error) {
	locations, used := make([][]string, len(inputs)), false
	for i, input := range inputs {
		if dated(input, 0) == input {
			locations[i] = []string{input}
			continue
		}
		if d.From == 0 {
			return nil, model.Refusef("--input %q has placeholders for a date: say which days with --from and --to", input)
		}
		for day := d.From; day <= d.To; day++ {
			locations[i] = append(locations[i], dated(input, day))
		}
		locations[i], used = slices.Compact(locations[i]), true
	}
	if d != (Dates{}) && !used {
		return nil, model.Refusef("--from and --to select files, never rows, and no --input has {yyyy}, {mm} or {dd} for them to fill")
	}
	return locations, nil
}

func dated(input string, day model.Day) string {
	date := day.String()
	return strings.NewReplacer("{yyyy}", date[:4], "{mm}", date[4:6], "{dd}", date[6:]).Replace(input)
}
