package table

import "slices"

// A mark says what a cell holds. Its low bit is set if that is a value, and the next if the value is new.
type mark uint8

const (
	noValue   mark = 0
	sameValue mark = 1 // that of the row before, which saves storing it and looking it up
	newValue  mark = 3
)

// columnMarks are the marks of one column of a page.
type columnMarks struct {
	present      []byte // for each row, 0 if it is NULL, else 1
	isNew        []byte // for each value, 0 if it repeats the one before, else 1
	values, news int
}

func (c *columnMarks) nulls() int { return len(c.present) - c.values }

// pick takes a column out of the marks of whole rows.
func (c *columnMarks) pick(marks []mark, column, columns int) {
	rows := len(marks) / columns
	present, isNew := slices.Grow(c.present[:0], rows)[:rows], slices.Grow(c.isNew[:0], rows)[:rows]
	values, news := 0, 0
	for row := range present { // with no branch, as NULLs may follow no pattern
		m := byte(marks[row*columns+column])
		present[row], isNew[values] = m&1, m>>1
		values, news = values+int(m&1), news+int(m>>1)
	}
	*c = columnMarks{present, isNew[:values], values, news}
}

// repeat spreads the numbers of the new values, which stand first, over all the values.
func (c *columnMarks) repeat(numbers []int32) {
	for to, from := c.values-1, c.news-1; to > from; to-- {
		numbers[to] = numbers[from]
		from -= int(c.isNew[to])
	}
}
