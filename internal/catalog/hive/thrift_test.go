package hive

import (
	"bytes"
	"context"
	"errors"
	"net"
	"reflect"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
)

func protocolOn(buffer *bytes.Buffer) thrift.TProtocol {
	return thrift.NewTBinaryProtocolConf(&thrift.TMemoryBuffer{Buffer: buffer}, &thrift.TConfiguration{MaxMessageSize: 1 << 20})
}

func FuzzRead(f *testing.F) {
	sent := message{1: "pages", 4: int32(7), 5: int64(8), 7: message{1: []message{{1: "url"}}, 8: []string{"a"}}, 9: map[string]string{"k": "v"}}
	var buffer bytes.Buffer
	if err := sent.Write(f.Context(), protocolOn(&buffer)); err != nil {
		f.Fatal(err)
	}
	f.Add(bytes.Clone(buffer.Bytes()))
	f.Add(bytes.Repeat([]byte{byte(thrift.STRUCT), 0, 1}, 1000))
	got := message{}
	if err := got.Read(f.Context(), protocolOn(&buffer)); err != nil || !reflect.DeepEqual(got, sent) {
		f.Errorf("got %v, %v", got, err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m := message{}
		if m.Read(t.Context(), protocolOn(bytes.NewBuffer(data))) == nil {
			decodeTable(m) // must not panic, whatever the types of the fields
		}
	})
}

func TestACallToASilentServerEndsWithItsContext(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	stopped := errors.New("stopped")
	ctx, stop := context.WithCancelCause(t.Context())
	go func() {
		socket, err := listener.Accept()
		if err == nil {
			defer socket.Close()
			_, _ = socket.Read(make([]byte, 1))
		}
		stop(stopped)
		<-t.Context().Done()
	}()
	c := connection{address: listener.Addr().String()}
	if _, err := c.call(ctx, "get_database", message{1: "web"}); !errors.Is(err, stopped) {
		t.Errorf("got %v", err)
	}
}
