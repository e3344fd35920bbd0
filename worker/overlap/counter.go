package overlap

import (
	"slices"

	"github.com/clickmill/clickmill/internal/source"
)

// A periodCounter counts a file's lines of one kind in periods that are known beforehand.
// Call watch for each period, then start, then add for each line, then finish, and then in.
type periodCounter struct {
	edges  []int64 // the first second of each period, and the second after its last
	before []int64 // the lines before each edge
}

func (c *periodCounter) watch(p source.Period) { c.edges = append(c.edges, p.From, p.To+1) }

func (c *periodCounter) start() {
	slices.Sort(c.edges)
	c.edges = slices.Compact(c.edges)
	c.before = make([]int64, len(c.edges))
}

// mayMatter reports whether a second lies between the start of the first period and the end of the last.
func (c *periodCounter) mayMatter(second int64) bool {
	return len(c.edges) > 0 && c.edges[0] <= second && second < c.edges[len(c.edges)-1]
}

// add counts a line. Call it only with a second for which mayMatter is true.
func (c *periodCounter) add(second int64) {
	next, _ := slices.BinarySearch(c.edges, second+1)
	c.before[next]++
}

func (c *periodCounter) finish() {
	for i := 1; i < len(c.before); i++ {
		c.before[i] += c.before[i-1]
	}
}

func (c *periodCounter) in(p source.Period) int64 {
	from, _ := slices.BinarySearch(c.edges, p.From)
	end, _ := slices.BinarySearch(c.edges, p.To+1)
	return c.before[end] - c.before[from]
}
