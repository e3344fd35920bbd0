package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryCommandsHelpHasAnExampleThatParses(t *testing.T) {
	for _, command := range newParser(&commandLine{}, nil, nil).Model.Leaves(false) {
		examples := regexp.MustCompile(`(?m)^ +clickmill ([^&>\n]+)`).FindAllStringSubmatch(command.Detail, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", command.Name)
		}
		for _, example := range examples {
			if _, err := newParser(&commandLine{}, nil, nil).Parse(strings.Fields(strings.ReplaceAll(example[1], "'", ""))); err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	}
}
