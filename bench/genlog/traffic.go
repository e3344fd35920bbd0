package main

import (
	"math/rand/v2"
	"time"
)

const (
	secondsPerDay = 86400
	// outside is the previous page of a hit that begins a visit.
	outside = -1
)

var (
	zone  = time.FixedZone("", 8*3600)
	start time.Time // of the first day
)

// A hit is one request, which becomes one line. Its fields are small, since all hits are in memory at once.
type hit struct {
	second   int32 // since start
	written  int32 // the second at which it was logged
	visitor  int32 // negative for a crawler
	page     int32 // or the number of an asset
	previous int32 // the page that led to it, or outside
	step     int16 // how many pages the visit had before
	isAsset  bool
}

func (h hit) time() time.Time { return start.Add(time.Duration(h.second) * time.Second) }

// traffic returns the hits of crawlers and of visits, in no order.
func traffic(r *rand.Rand) []hit {
	seconds := int32(*days * secondsPerDay)
	hits := make([]hit, 0, *lines+1000)
	add := func(h hit) {
		if h.second < seconds {
			h.written = h.second + int32(r.ExpFloat64()*0.7) // slow requests are logged out of order
			hits = append(hits, h)
		}
	}
	for range int(float64(*lines) * *hot) {
		add(hit{second: r.Int32N(seconds), visitor: -1 - r.Int32N(int32(len(crawlerAgents))), page: int32(r.Uint64N(*pages)), previous: outside})
	}
	visitors := rand.NewZipf(r, 1.05, 2000, uint64(*lines/8+10))
	popularPages := rand.NewZipf(r, 1.15, 2, *pages-1)
	for len(hits) < *lines {
		first := hit{second: r.Int32N(seconds), visitor: int32(visitors.Uint64()), page: int32(popularPages.Uint64()), previous: outside}
		if *shop {
			first.second = shoppingTime(r)
		}
		visit(r, first, popularPages, add)
	}
	return hits
}

// visit adds the hits of a visit that begins with h. It has five pages on average.
func visit(r *rand.Rand, h hit, popularPages *rand.Zipf, add func(hit)) {
	for {
		add(h)
		if r.IntN(50) == 0 { // a client's retry
			add(h)
		}
		for range r.IntN(3) {
			add(hit{second: h.second + r.Int32N(2), visitor: h.visitor, page: r.Int32N(400), previous: h.page, step: h.step, isAsset: true})
		}
		if r.IntN(5) == 0 {
			return
		}
		h.second += pause(r)
		h.previous = h.page
		h.step++
		switch {
		case *shop && r.IntN(8) > 0:
			h.page = shopLink(r, h.page)
		case r.IntN(3) == 0:
			h.page = int32(popularPages.Uint64())
		default: // one of the page's six links
			h.page = int32((uint64(h.page)*3 + r.Uint64N(6)) % *pages)
		}
	}
}

// pause returns the seconds between two pages.
func pause(r *rand.Rand) int32 {
	if r.IntN(60) == 0 {
		return 1799 + r.Int32N(3) // either side of the 30-minute gap
	}
	return int32(r.ExpFloat64() * 70)
}
