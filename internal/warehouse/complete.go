package warehouse

import (
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// FirstOpenDay returns the first day that the logs have not yet moved past. They have
// moved past a day once two lines are later than its end plus the visit gap. One such
// line is not enough, because it may come from a device with a wrong clock.
func (m *Manifest) FirstOpenDay(visitGap time.Duration) model.Day {
	var clocks []int64 // of the two latest lines of each day
	for day, stats := range m.StatsByDay() {
		midnight := day.Time().Unix()
		clocks = append(clocks, midnight+int64(stats.Clock))
		if stats.Lines > 1 {
			clocks = append(clocks, midnight+int64(stats.SecondClock()))
		}
	}
	if len(clocks) < 2 {
		return 0
	}
	slices.Sort(clocks)
	secondLatest := clocks[len(clocks)-2]
	return model.DayOf(secondLatest - int64(visitGap/time.Second) - 1)
}
