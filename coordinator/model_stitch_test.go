package coordinator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// addLogins makes each visitor a device. Users are few, so that they share devices and each has
// several. They are logged in on some of a device's lines, in some worlds on very few.
func (w world) addLogins(hits []hit) {
	r := rand.New(rand.NewPCG(w.Seed, 4))
	oneIn := pick(r, 2, 5, 25)
	for i := range hits {
		h := &hits[i]
		if h.user != "-" {
			continue // a user with no device id, who may also log in on one
		}
		h.device = "device-" + h.addr
		if r.IntN(oneIn) == 0 {
			h.user = fmt.Sprint("user", pick(r, 2, 2, 3, 4))
		}
	}
}

// stitch returns the lines with the visitors that their visits are made by.
func (w world) stitch(lines []line) []line {
	lines = slices.Clone(lines)
	byDevice := map[string][]int{}
	for i, l := range lines {
		if l.valid && l.device != "" {
			byDevice[l.device] = append(byDevice[l.device], i)
		}
	}
	for _, indexes := range byDevice {
		var ofDevice []line
		for _, i := range indexes {
			ofDevice = append(ofDevice, lines[i])
		}
		for _, v := range w.cut(ofDevice) {
			for n := range v {
				if user := v.userAt(n); user != "-" {
					lines[indexes[n]].uid = user
				}
			}
			indexes = indexes[len(v):]
		}
	}
	return lines
}

// userAt returns the user of the nth line, or else the next user, or else the nearest earlier one.
func (v visit) userAt(n int) string {
	for _, l := range v[n:] {
		if l.user != "-" {
			return l.user
		}
	}
	for _, l := range slices.Backward(v[:n]) {
		if l.user != "-" {
			return l.user
		}
	}
	return "-"
}
