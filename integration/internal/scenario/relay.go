package scenario

import (
	"bytes"
	"context"
	wire "encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Peer is something that topicsync talks to.
type Peer int

// The peers.
const (
	Git Peer = iota
	Forge
	Broker
)

// A Message is a request on its way to a peer, or the reply on its way back.
type Message struct {
	Peer  Peer
	Write bool
	Reply bool
}

// A Relay carries all of topicsync's connections, and can hold any of them up.
type Relay struct {
	s         *Scenario
	stall     atomic.Pointer[func(Message) bool]
	cutPushes atomic.Int32
}

// CutPushes counts the pushes whose client left while they were with Gitea.
func (r *Relay) CutPushes() int { return int(r.cutPushes.Load()) }

// Hold keeps back the nth message from now that equals m. The function that it
// returns waits for that message, runs meanwhile, and then lets the message go on.
func (r *Relay) Hold(m Message, nth int32) (during func(meanwhile func())) {
	var seen atomic.Int32
	held, release := context.WithCancel(r.s.t.Context())
	r.Stall(func(next Message) bool {
		if next == m && seen.Add(1) == nth {
			<-held.Done()
		}
		return false
	})
	return func(meanwhile func()) {
		r.s.t.Helper()
		defer release()
		r.s.Await(fmt.Sprintf("message %d like %+v", nth, m), func() bool { return seen.Load() >= nth })
		meanwhile()
	}
}

// Stall has each message shown to choose, until the next call; nil ends that.
// A chosen message never arrives, and its connection stays open and silent.
func (r *Relay) Stall(choose func(Message) bool) { r.stall.Store(&choose) }

func (r *Relay) stalls(m Message) bool {
	choose := r.stall.Load()
	return choose != nil && *choose != nil && (*choose)(m)
}

// Relay points topicsync's configuration at a new relay.
func (s *Scenario) Relay() *Relay {
	s.t.Helper()
	r := &Relay{s: s}
	if !s.local {
		upstream, err := url.Parse(s.proxy.url)
		s.Must(err)
		server := httptest.NewServer(r.carryHTTP(upstream))
		s.t.Cleanup(server.Close)
		s.Configure("repo.url", server.URL+"/"+s.project+".git")
	}

	var listeners []net.Listener
	var addresses []string
	moved := map[string][]byte{}
	for _, broker := range s.Kafka.Addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.Must(err)
		s.t.Cleanup(func() { _ = listener.Close() })
		listeners, addresses = append(listeners, listener), append(addresses, listener.Addr().String())
		moved[string(s.advertised(broker))] = s.advertised(listener.Addr().String())
	}
	for i, listener := range listeners {
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go r.carryKafka(client, s.Kafka.Addresses[i], moved)
			}
		}()
	}
	s.ConfigureCluster("kafka.brokers", addresses)
	return r
}

func (r *Relay) carryHTTP(upstream *url.URL) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		m := Message{Peer: Git, Write: strings.HasSuffix(request.URL.Path, "/git-receive-pack")}
		if strings.HasPrefix(request.URL.Path, "/api/") {
			m = Message{Peer: Forge, Write: request.Method != http.MethodGet}
		}
		// The server notices that a client has left only once the body is read.
		body, err := io.ReadAll(request.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.holdUp(request.Context(), m)

		answer := r.forward(request, m, upstream)
		m.Reply = true
		r.holdUp(request.Context(), m)

		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

// forward hangs up on the server if the client dies, as the client's own connection would.
func (r *Relay) forward(request *http.Request, m Message, upstream *url.URL) *httptest.ResponseRecorder {
	if m == (Message{Peer: Git, Write: true}) {
		defer context.AfterFunc(request.Context(), func() { r.cutPushes.Add(1) })()
	}
	answer := httptest.NewRecorder()
	(&httputil.ReverseProxy{
		Rewrite:      func(p *httputil.ProxyRequest) { p.SetURL(upstream) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}).ServeHTTP(answer, request)
	return answer
}

func (r *Relay) holdUp(client context.Context, m Message) {
	if r.stalls(m) {
		<-client.Done()
		panic(http.ErrAbortHandler)
	}
}

// advertised spells an address as Kafka's replies do: the host, then the port in four bytes.
func (s *Scenario) advertised(address string) []byte {
	s.t.Helper()
	resolved, err := net.ResolveTCPAddr("tcp", address)
	s.Must(err)
	return wire.BigEndian.AppendUint32([]byte(resolved.IP.String()), uint32(resolved.Port))
}

var kafkaWrites = []kmsg.Key{
	kmsg.CreateTopics, kmsg.DeleteTopics, kmsg.CreatePartitions, kmsg.IncrementalAlterConfigs, kmsg.AlterConfigs, kmsg.AlterPartitionAssignments,
}

// isKafkaWrite leaves out requests that only validate, since those come before the intent is pushed.
func isKafkaWrite(frame []byte) bool {
	header := kbin.Reader{Src: frame[4:]}
	key := kmsg.Key(header.Int16())
	if !slices.Contains(kafkaWrites, key) {
		return false
	}
	request := key.Request()
	request.SetVersion(header.Int16())
	header.Int32()          // the correlation ID
	header.NullableString() // the client ID
	if request.IsFlexible() {
		kmsg.SkipTags(&header)
	}
	validateOnly := reflect.ValueOf(request).Elem().FieldByName("ValidateOnly")
	return request.ReadFrom(header.Src) != nil || !validateOnly.IsValid() || !validateOnly.Bool()
}

// carryKafka takes requests in turn, as a broker does. It puts the relay's
// addresses into the replies, or the client would go round it.
func (r *Relay) carryKafka(client net.Conn, address string, moved map[string][]byte) {
	defer client.Close()
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	deliver := func(m Message, frame []byte, to net.Conn) bool {
		if r.stalls(m) {
			_, _ = io.Copy(io.Discard, client)
			return false
		}
		_, err := to.Write(frame)
		return err == nil
	}
	for {
		request, err := readFrame(client)
		if err != nil {
			return
		}
		m := Message{Peer: Broker, Write: isKafkaWrite(request)}
		if !deliver(m, request, broker) {
			return
		}
		reply, err := readFrame(broker)
		for from, to := range moved {
			reply = bytes.ReplaceAll(reply, []byte(from), to)
		}
		if m.Reply = true; err != nil || !deliver(m, reply, client) {
			return
		}
	}
}

// readFrame returns one Kafka message, with the length that precedes it.
func readFrame(from io.Reader) ([]byte, error) {
	var frame bytes.Buffer
	if _, err := io.CopyN(&frame, from, 4); err != nil {
		return nil, err
	}
	_, err := io.CopyN(&frame, from, int64(wire.BigEndian.Uint32(frame.Bytes())))
	return frame.Bytes(), err
}
