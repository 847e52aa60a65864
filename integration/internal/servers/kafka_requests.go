package servers

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Request is one that a broker answered.
type Request struct {
	API          string // as Kafka names it, such as CREATE_TOPICS
	ValidateOnly bool
}

// IsWrite reports whether the request asked for a change. An API that is not
// known to be a read counts as a write.
func (r Request) IsWrite() bool {
	reads := []string{"API_VERSIONS", "METADATA", "DESCRIBE_", "LIST_", "FETCH", "FIND_COORDINATOR", "OFFSET_FETCH", "SASL_", "GET_TELEMETRY_", "PUSH_TELEMETRY"}
	return !r.ValidateOnly && !strings.HasSuffix(r.API, "_DESCRIBE") && !slices.ContainsFunc(reads, func(prefix string) bool { return strings.HasPrefix(r.API, prefix) })
}

// LogsRequests reports whether Requests and Writes work on this cluster.
func (k *Kafka) LogsRequests() bool { return k.requests != nil }

// Requests returns all that the brokers have answered for clientID so far.
func (k *Kafka) Requests(ctx context.Context, clientID string) ([]Request, error) {
	if !k.LogsRequests() {
		return nil, fmt.Errorf("this Kafka has no request log: set KafkaOptions.RequestLog or %s", EnvKafkaLogs)
	}
	for i, address := range k.Addresses {
		if len(k.Brokers) > 0 && !k.Brokers[i].daemon.process.Running() {
			continue
		}
		if err := k.requests.catchUp(ctx, address); err != nil {
			return nil, err
		}
	}
	return k.requests.of(clientID)
}

// Writes returns those Requests that asked for a change, refused ones included.
func (k *Kafka) Writes(ctx context.Context, clientID string) ([]Request, error) {
	requests, err := k.Requests(ctx, clientID)
	return slices.DeleteFunc(requests, func(r Request) bool { return !r.IsWrite() }), err
}

// markerClient is the ID under which a requestLog sends its own requests.
const markerClient = "marker"

// markerName finds the topic that such a request asks about, which tells one from another.
var markerName = regexp.MustCompile(`marker-\w+`)

// A requestLog follows the brokers' log files.
type requestLog struct {
	paths []string

	mu       sync.Mutex
	offsets  map[string]int64
	byClient map[string][]Request
	// clients stay connected, since logging a handshake costs a broker more than logging a pass.
	clients map[string]*kgo.Client
}

func newRequestLog(paths []string) *requestLog {
	return &requestLog{paths: paths, offsets: map[string]int64{}, byClient: map[string][]Request{}, clients: map[string]*kgo.Client{}}
}

func (l *requestLog) clientOf(address string) (client *kgo.Client, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.clients[address] == nil {
		if client, err = kgo.NewClient(kgo.SeedBrokers(address), kgo.ClientID(markerClient), kgo.RequestTimeoutOverhead(patience)); err != nil {
			return nil, err
		}
		l.clients[address] = client
	}
	return l.clients[address], nil
}

func (l *requestLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, client := range l.clients {
		client.Close()
	}
}

// catchUp waits for a request of its own to be logged. A broker logs a request
// after answering it, so until then earlier ones may be missing too.
func (l *requestLog) catchUp(ctx context.Context, address string) error {
	client, err := l.clientOf(address)
	if err != nil {
		return err
	}
	marker := kmsg.MetadataRequestTopic{Topic: new("marker-" + rand.Text())}
	if _, err := askMetadata(ctx, client, marker); err != nil {
		// A restart of the broker has broken the connection.
		if _, err := askMetadata(ctx, client, marker); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if seen, err := l.of(*marker.Topic); err != nil || len(seen) > 0 {
			return err
		}
	}
	return fmt.Errorf("requests to %s do not appear in %s", address, strings.Join(l.paths, ", "))
}

func (l *requestLog) of(clientID string) ([]Request, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, path := range l.paths {
		if err := l.readNewLines(path); err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	return slices.Clone(l.byClient[clientID]), nil
}

func (l *requestLog) readNewLines(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(l.offsets[path], io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // a partial line is read again next time
		}
		if err != nil {
			return err
		}
		l.offsets[path] += int64(len(line))
		if err := l.add(line); err != nil {
			return err
		}
	}
}

func (l *requestLog) add(line []byte) error {
	_, text, found := bytes.Cut(line, []byte("Completed request:"))
	// The controller logs a forwarded request a second time.
	if !found || bytes.Contains(text, []byte(`"listener":"CONTROLLER"`)) {
		return nil
	}
	var entry struct {
		RequestHeader struct{ ClientID, RequestAPIKeyName string }
		Request       struct{ ValidateOnly bool }
	}
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&entry); err != nil {
		return err
	}
	client := entry.RequestHeader.ClientID
	if client == markerClient {
		client = string(markerName.Find(text))
	}
	l.byClient[client] = append(l.byClient[client], Request{API: entry.RequestHeader.RequestAPIKeyName, ValidateOnly: entry.Request.ValidateOnly})
	return nil
}
