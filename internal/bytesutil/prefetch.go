package bytesutil

// PrefetchBatch is how many records to prefetch before using the first of them.
const PrefetchBatch = 32

// A Prefetcher brings bytes into the processor's cache before they are needed. Go has
// no instruction for that, but loads that don't depend on each other wait for memory together.
type Prefetcher struct {
	sum byte // of what was loaded, so that the compiler keeps the loads
}

// Prefetch loads the start and the end of b.
func (p *Prefetcher) Prefetch(b []byte) {
	const cacheLine, limit = 64, 512
	if len(b) == 0 {
		return
	}
	sum := b[len(b)-1]
	for i := 0; i < min(len(b), limit); i += cacheLine {
		sum += b[i]
	}
	p.sum += sum
}

// Use makes the compiler keep the load that gave b.
func (p *Prefetcher) Use(b byte) { p.sum += b }
