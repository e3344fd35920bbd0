package storetest

import (
	"bytes"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"
)

// A Fault is what a Proxy does to one request.
type Fault string

// The faults. With Stall, Cut and Lose, the server has done what was asked.
const (
	Pass     Fault = ""
	Throttle Fault = "throttle" // respond with 503 SlowDown
	Hang     Fault = "hang"     // never respond, nor pass the request on
	Stall    Fault = "stall"    // fall silent in the middle of the response, which costs a store 5 s
	Cut      Fault = "cut"      // close the connection in the middle of the response
	Lose     Fault = "lose"     // close the connection in place of the response
	Corrupt  Fault = "corrupt"  // change a byte of what a PUT sends, which only a real server notices
	Distant  Fault = "distant"  // respond as late as if it were 20 ms and 50 MB/s away
)

// A Proxy stands on loopback between a store and its server, and makes requests fail.
type Proxy struct {
	URL string // for AWS_ENDPOINT_URL

	forward *httputil.ReverseProxy
	closing chan struct{}
	mu      sync.Mutex
	choose  func(*http.Request) Fault
	counts  map[Fault]int
}

// NewProxy starts a proxy for the server at target. It calls choose for one request at a time.
func NewProxy(t testing.TB, target string, choose func(*http.Request) Fault) *Proxy {
	t.Helper()
	to, err := url.Parse(target)
	must(t, err)
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	p := &Proxy{choose: choose, counts: map[Fault]int{}, closing: make(chan struct{})}
	p.forward = httputil.NewSingleHostReverseProxy(to) // which keeps the Host that was signed
	p.forward.Transport = transport
	p.forward.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(p)
	t.Cleanup(func() {
		close(p.closing)
		server.Close()
		transport.CloseIdleConnections()
	})
	p.URL = server.URL
	return p
}

// Random chooses each fault for the given share of requests.
func Random(seed uint64, shares map[Fault]float64) func(*http.Request) Fault {
	random := rand.New(rand.NewPCG(seed, 0))
	faults := slices.Sorted(maps.Keys(shares))
	return func(*http.Request) Fault {
		draw := random.Float64()
		for _, fault := range faults {
			draw -= shares[fault]
			if draw < 0 {
				return fault
			}
		}
		return Pass
	}
}

// Script chooses the given faults in turn for the requests that match, and then no more.
func Script(match func(*http.Request) bool, faults ...Fault) func(*http.Request) Fault {
	return func(r *http.Request) (fault Fault) {
		if len(faults) > 0 && match(r) {
			fault = faults[0]
			faults = faults[1:]
		}
		return fault
	}
}

// Count returns how many requests were given a fault.
func (p *Proxy) Count(fault Fault) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[fault]
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.mu.Lock()
	fault := p.choose(r)
	p.counts[fault]++
	p.mu.Unlock()

	switch fault {
	case Throttle:
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, "<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")
	case Hang:
		p.hang(r)
	case Stall, Cut, Lose, Distant:
		response := httptest.NewRecorder()
		p.forward.ServeHTTP(response, r)
		p.deliverBadly(w, r, response, fault)
	case Corrupt:
		if r.Method == http.MethodPut && len(body) > 0 {
			body[len(body)/2]++
		}
		fallthrough
	default:
		p.forward.ServeHTTP(w, r)
	}
}

func (p *Proxy) deliverBadly(w http.ResponseWriter, r *http.Request, response *httptest.ResponseRecorder, fault Fault) {
	body := response.Body.Bytes()
	if fault == Distant {
		time.Sleep(20*time.Millisecond + time.Duration(r.ContentLength+int64(len(body)))*time.Second/50e6)
	} else {
		body = body[:len(body)/2]
	}
	if fault == Distant || fault != Lose && len(body) > 0 {
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		_, _ = w.Write(body)
		_ = http.NewResponseController(w).Flush()
	}
	switch fault {
	case Stall:
		p.hang(r)
	case Cut, Lose:
		panic(http.ErrAbortHandler)
	}
}

func (p *Proxy) hang(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-p.closing:
	}
	panic(http.ErrAbortHandler)
}
