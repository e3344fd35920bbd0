package shuffle

// fetchedTogether is how many records are touched before any is used.
const fetchedTogether = 32

// A prefetcher has the processor fetch bytes early. Go has no instruction for
// that, but loads that don't depend on each other wait for memory side by side.
type prefetcher struct {
	touched byte // keeps the compiler from dropping the loads
}

func (p *prefetcher) touch(b []byte) {
	const cacheLine, most = 64, 512
	if len(b) == 0 {
		return
	}
	sum := b[len(b)-1]
	for i := 0; i < min(len(b), most); i += cacheLine {
		sum += b[i]
	}
	p.touched += sum
}
