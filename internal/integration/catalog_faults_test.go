//go:build integration

package integration

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/clickmill/clickmill/internal/rig"
)

// A thriftProxy counts the calls to a metastore, and hangs up in place of the answer to one of them.
type thriftProxy struct {
	t             *testing.T
	metastore     string // its address
	calls, failAt atomic.Int32
}

// start returns the proxy's URL.
func (p *thriftProxy) start() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return "thrift://" + listener.Addr().String()
}

func (p *thriftProxy) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.metastore)
	if err != nil {
		p.t.Error(err)
		return
	}
	defer server.Close()
	for p.copyMessage(server, client) {
		if p.calls.Add(1) == p.failAt.Load() {
			p.copyMessage(io.Discard, server)
			return
		}
		p.copyMessage(client, server)
	}
}

func (p *thriftProxy) copyMessage(to io.Writer, from io.Reader) (ok bool) {
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(io.TeeReader(from, to)), nil)
	_, _, _, err := protocol.ReadMessageBegin(p.t.Context())
	return err == nil && protocol.Skip(p.t.Context(), thrift.STRUCT) == nil
}

// checkLostAnswers fails each call that a new day takes. To lose the answer to "lock" leaves that lock behind.
func checkLostAnswers(t *testing.T, metastore string, hive, iceberg *rig.Trino) {
	proxy := &thriftProxy{t: t, metastore: strings.TrimPrefix(metastore, "thrift://")}
	url := proxy.start()
	for format, trino := range map[string]*rig.Trino{"text": hive, "iceberg": iceberg} {
		h := newHistory(t, t.TempDir())
		h.database = "faults_" + format
		h.load(9, "--format", format, "--catalog", url, "--database", h.database)
		proxy.calls.Store(0)
		h.load(10)
		calls := proxy.calls.Load()
		for call := range calls {
			h.add(11 + int(call))
			proxy.calls.Store(0)
			proxy.failAt.Store(call + 1)
			fails(t, start(t, runArgs(h.logs, h.warehouse)...), 1, "the next run catches up")
			proxy.failAt.Store(0)
			h.run()
		}
		h.checkIn(trino)

		proxy.calls.Store(0)
		h.run()
		if idle := proxy.calls.Load(); idle != 1 || calls < 5 {
			t.Errorf("%s: an idle run made %d calls, and a new day %d", format, idle, calls)
		}
	}
}
