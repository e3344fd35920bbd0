package visits

import (
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// A Stitcher finds the users of anonymous lines, so that logging in does not split a visit.
// It takes each device's lines together and in order, with the device's id as their UID,
// and cuts them as visits are cut. Within such a visit, an anonymous line belongs to the
// next user who is logged in or, if none follows, to the last one.
type Stitcher struct {
	cutter   *Cutter
	resolve  func(user []byte)
	lastUser []byte // of the current visit; empty if it has had none
}

// NewStitcher returns a Stitcher that calls resolve with the user of the anonymous lines
// that it has been given since the last call. The user is nil if they have none.
func NewStitcher(visitGap time.Duration, resolve func(user []byte)) *Stitcher {
	return &Stitcher{cutter: NewCutter(visitGap), resolve: resolve}
}

// Add takes the next line and the user who was logged in on it, who is nil for an anonymous line.
// A call of resolve from within Add is about the lines before this one.
func (s *Stitcher) Add(r *model.Record, user []byte) {
	if newVisit, _ := s.cutter.Next(r); newVisit {
		s.EndVisit()
	}
	if user != nil {
		s.resolve(user)
		s.lastUser = append(s.lastUser[:0], user...)
	}
}

// EndVisit resolves the lines that are left. Call it after the last line.
func (s *Stitcher) EndVisit() {
	if len(s.lastUser) == 0 {
		s.resolve(nil)
		return
	}
	s.resolve(s.lastUser)
	s.lastUser = s.lastUser[:0]
}
