package catalog

import (
	"fmt"
	"sync"

	"github.com/clickmill/clickmill/internal/model"
)

// A Guard lets one table of a catalog be changed at a time. After any failure but a refusal it
// makes no more calls: otherwise a catalog that hangs would be waited for once for each table.
type Guard struct {
	mu          sync.Mutex
	isConnected bool
	failure     error
}

// Do calls change for a table. The first time, it calls connect before that.
func (g *Guard) Do(database, table string, connect, change func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.isConnected {
		g.isConnected = true
		g.failure = connect()
	}
	if g.failure != nil {
		return g.failure
	}
	err := change()
	if err != nil && !model.IsRefusal(err) {
		g.failure = fmt.Errorf("table %s.%s: %w", database, table, err)
		return g.failure
	}
	return err
}
