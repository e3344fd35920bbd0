package hive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	connectTimeout = 10 * time.Second
	callTimeout    = 2 * time.Minute
)

// A message is a Thrift struct, with its fields by number. The values are bool, int16, int32,
// int64, string, []string, map[string]string, message and []message. Others are skipped.
type message map[int16]any

// field returns a field's value, or zero if it is not set.
func field[T any](m message, number int16) T {
	value, _ := m[number].(T)
	return value
}

func typeOf(value any) thrift.TType {
	switch value.(type) {
	case bool:
		return thrift.BOOL
	case int16:
		return thrift.I16
	case int32:
		return thrift.I32
	case int64:
		return thrift.I64
	case string:
		return thrift.STRING
	case map[string]string:
		return thrift.MAP
	case message:
		return thrift.STRUCT
	default:
		return thrift.LIST
	}
}

// Write implements thrift.TStruct. Like Read, it leaves out the calls that do nothing in the binary protocol.
func (m message) Write(ctx context.Context, p thrift.TProtocol) error {
	for _, number := range slices.Sorted(maps.Keys(m)) {
		if err := p.WriteFieldBegin(ctx, "", typeOf(m[number]), number); err != nil {
			return err
		}
		if err := writeValue(ctx, p, m[number]); err != nil {
			return err
		}
	}
	return p.WriteFieldStop(ctx)
}

func writeValue(ctx context.Context, p thrift.TProtocol, value any) error {
	switch value := value.(type) {
	case bool:
		return p.WriteBool(ctx, value)
	case int16:
		return p.WriteI16(ctx, value)
	case int32:
		return p.WriteI32(ctx, value)
	case int64:
		return p.WriteI64(ctx, value)
	case string:
		return p.WriteString(ctx, value)
	case message:
		return value.Write(ctx, p)
	case []string:
		return writeList(ctx, p, thrift.STRING, value)
	case []message:
		return writeList(ctx, p, thrift.STRUCT, value)
	case map[string]string:
		if err := p.WriteMapBegin(ctx, thrift.STRING, thrift.STRING, len(value)); err != nil {
			return err
		}
		for key, text := range value {
			if err := writeEach(ctx, p, []string{key, text}); err != nil {
				return err
			}
		}
		return nil
	default:
		return fmt.Errorf("a %T can't be sent to the metastore", value)
	}
}

func writeList[T any](ctx context.Context, p thrift.TProtocol, element thrift.TType, items []T) error {
	if err := p.WriteListBegin(ctx, element, len(items)); err != nil {
		return err
	}
	return writeEach(ctx, p, items)
}

func writeEach[T any](ctx context.Context, p thrift.TProtocol, items []T) error {
	for _, item := range items {
		if err := writeValue(ctx, p, item); err != nil {
			return err
		}
	}
	return nil
}

// Read implements thrift.TStruct.
func (m message) Read(ctx context.Context, p thrift.TProtocol) error {
	return m.read(ctx, p, thrift.DEFAULT_RECURSION_DEPTH)
}

func (m message) read(ctx context.Context, p thrift.TProtocol, depthLeft int) error {
	for {
		_, kind, number, err := p.ReadFieldBegin(ctx)
		if err != nil || kind == thrift.STOP {
			return err
		}
		m[number], err = readValue(ctx, p, kind, depthLeft-1)
		if err != nil {
			return err
		}
	}
}

func readValue(ctx context.Context, p thrift.TProtocol, kind thrift.TType, depthLeft int) (any, error) {
	if depthLeft <= 0 {
		return nil, errors.New("the answer is nested too deeply")
	}
	switch kind {
	case thrift.I32:
		return p.ReadI32(ctx)
	case thrift.I64:
		return p.ReadI64(ctx)
	case thrift.STRING:
		return p.ReadString(ctx)
	case thrift.STRUCT:
		m := message{}
		return m, m.read(ctx, p, depthLeft)
	case thrift.LIST:
		return readList(ctx, p, depthLeft-1)
	case thrift.MAP:
		return readMap(ctx, p, depthLeft-1)
	default:
		return nil, p.Skip(ctx, kind)
	}
}

func readList(ctx context.Context, p thrift.TProtocol, depthLeft int) (any, error) {
	element, size, err := p.ReadListBegin(ctx)
	var texts []string
	var messages []message
	for i := 0; i < size && err == nil; i++ {
		var item any
		item, err = readValue(ctx, p, element, depthLeft)
		switch item := item.(type) {
		case string:
			texts = append(texts, item)
		case message:
			messages = append(messages, item)
		}
	}
	if element == thrift.STRING {
		return texts, err
	}
	return messages, err
}

// readMap keeps only the entries whose key and value are both strings.
func readMap(ctx context.Context, p thrift.TProtocol, depthLeft int) (map[string]string, error) {
	keyType, valueType, size, err := p.ReadMapBegin(ctx)
	if err != nil {
		return nil, err
	}
	entries := map[string]string{}
	for range size {
		key, err := readValue(ctx, p, keyType, depthLeft)
		if err != nil {
			return nil, err
		}
		value, err := readValue(ctx, p, valueType, depthLeft)
		if err != nil {
			return nil, err
		}
		if keyType == thrift.STRING && valueType == thrift.STRING {
			entries[key.(string)] = value.(string)
		}
	}
	return entries, nil
}

// An exception is one that a method declares. Its number is its place in the method's throws clause.
type exception struct {
	method string
	number int16
	text   string
}

func (e exception) Error() string { return e.method + ": " + e.text }

// A connection calls a metastore's methods. It dials at the first call.
type connection struct {
	address string
	socket  net.Conn
	client  *thrift.TStandardClient
}

// call returns a message whose field 0 is what the method returns.
func (c *connection) call(ctx context.Context, method string, arguments message) (message, error) {
	if c.socket == nil {
		if err := c.dial(ctx); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	socket := c.socket
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	result := message{}
	if _, err := c.client.Call(ctx, method, arguments, result); err != nil {
		_ = c.Close() // part of the answer may be unread
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	for number := range result {
		if number != 0 {
			return nil, exception{method, number, field[string](field[message](result, number), 1)}
		}
	}
	return result, nil
}

func (c *connection) dial(ctx context.Context) error {
	socket, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(socket), &thrift.TConfiguration{})
	c.socket = socket
	c.client = thrift.NewTStandardClient(protocol, protocol)
	return nil
}

// Close implements catalog.Metastore.
func (c *connection) Close() error {
	socket := c.socket
	c.socket = nil
	if socket == nil {
		return nil
	}
	return socket.Close()
}
