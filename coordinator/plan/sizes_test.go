package plan

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

func TestLinesAreCutWithNoGapOrOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		segments := make([]model.Segment, 1+random.IntN(5))
		for i := range segments {
			segments[i] = model.Segment{Key: strconv.Itoa(i), IndexAt: 1 + random.Int64N(50)}
		}
		reached := map[string]int64{}
		for _, part := range splitInputs(segment.Inputs(segments), 1+random.Int64N(9)) {
			for _, in := range slices.Concat(splitInputs(part, 2)...) {
				if in.From != reached[in.Key] || in.To <= in.From {
					t.Fatalf("%+v follows byte %d", in, reached[in.Key])
				}
				reached[in.Key] = in.To
			}
		}
		for _, seg := range segments {
			if reached[seg.Key] != seg.IndexAt {
				t.Fatalf("%+v is read up to byte %d", seg, reached[seg.Key])
			}
		}
	}
}

func TestTheLastRoundKeepsSlotsBusy(t *testing.T) {
	for name, c := range map[string]struct {
		slots       int
		lines, want []int64
	}{
		"one is left over":      {2, []int64{300, 200, 400}, []int64{100, 100, 300, 400}},
		"none is":               {2, []int64{200, 300}, []int64{200, 300}},
		"it is too small":       {2, []int64{300, 99, 400}, []int64{99, 300, 400}},
		"there is only a round": {4, []int64{200, 300}, []int64{200, 300}},
	} {
		var tasks []worker.Task
		for _, lines := range c.lines {
			tasks = append(tasks, splitLinesTask(&worker.LinesTask{Inputs: []segment.Input{{To: 1000}}}, lines*linesCost, 1)...)
		}
		var got []int64
		for _, task := range (&Sizer{SizeOptions: SizeOptions{Slots: c.slots}, minFileLines: 100}).splitLastRound(tasks) {
			got = append(got, task.Cost/linesCost)
		}
		slices.Sort(got)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
