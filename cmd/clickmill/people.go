package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/erasure"
)

// peopleFlags name those to forget.
type peopleFlags struct {
	UID  []string `name:"uid" sep:"none" placeholder:"ID" help:"Erase the visitor with this uid, user id or device id. Repeats."`
	Addr []string `sep:"none" placeholder:"ADDRESS" help:"Erase every line from this address. Repeats."`
	List string   `placeholder:"FILE" help:"Erase the people in a local file, which has an id or an IP address on each line."`
}

func (f *peopleFlags) areGiven() bool { return len(f.UID)+len(f.Addr) > 0 || f.List != "" }

// A listedPerson is a person, and the flag or the line that named them. Messages show that place, never the id.
type listedPerson struct {
	erasure.Person
	place string
}

// people returns those of --uid, then of --addr, then of --list.
func (f *peopleFlags) people() ([]listedPerson, error) {
	var people []listedPerson
	add := func(place, text string, parse func(string) (erasure.Person, error)) error {
		person, err := parse(text)
		if err != nil {
			return model.Refusef("%s: %w", place, err)
		}
		people = append(people, listedPerson{person, place})
		return nil
	}
	for i, id := range f.UID {
		if err := add(fmt.Sprint("--uid number ", i+1), id, erasure.ByID); err != nil {
			return nil, err
		}
	}
	for i, addr := range f.Addr {
		if err := add(fmt.Sprint("--addr number ", i+1), addr, erasure.ByAddr); err != nil {
			return nil, err
		}
	}
	if f.List == "" {
		return people, nil
	}
	lines, err := readLines(f.List)
	if err != nil {
		return nil, model.Refusef("--list: %w", err)
	}
	for i, line := range lines {
		if line == "" {
			continue
		}
		if err := add(fmt.Sprint(f.List, " line ", i+1), line, erasure.ByIDOrAddr); err != nil {
			return nil, err
		}
	}
	return people, nil
}

// readLines returns the lines of a text file, without the spaces and the quotes that spreadsheets put around them.
func readLines(path string) (lines []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	scanner := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for scanner.Scan() {
		lines = append(lines, strings.Trim(scanner.Text(), " \t\""))
	}
	return lines, scanner.Err()
}
