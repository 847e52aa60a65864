package servers

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// The connectors that a Connect has. Mirror has settings of the type PASSWORD.
const (
	FileSink   = "org.apache.kafka.connect.file.FileStreamSinkConnector"
	FileSource = "org.apache.kafka.connect.file.FileStreamSourceConnector"
	Mirror     = "org.apache.kafka.connect.mirror.MirrorHeartbeatConnector"
)

const connectPOM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>topicsync</groupId>
  <artifactId>connect</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-runtime</artifactId><version>` + kafkaVersion + `</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-file</artifactId><version>` + kafkaVersion + `</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-mirror</artifactId><version>` + kafkaVersion + `</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`

const connectProperties = `bootstrap.servers=%s
listeners=%s
group.id=%s
config.storage.topic=%[3]s-configs
offset.storage.topic=%[3]s-offsets
status.storage.topic=%[3]s-statuses
config.storage.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
offset.storage.partitions=1
status.storage.partitions=1
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
config.providers=file
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
plugin.discovery=service_load
offset.flush.interval.ms=1000

# An idle worker stays idle, and one that the machine holds up is not taken for dead.
fetch.max.wait.ms=10000
session.timeout.ms=300000
`

// Connect is a Kafka Connect cluster of one worker. It writes records as plain
// text, and resolves references such as ${file:PATH:KEY}.
type Connect struct {
	URL string

	dir    string
	daemon daemon
}

// StartConnect starts a new, empty one that keeps its state in a Kafka, and waits until it serves.
func StartConnect(ctx context.Context, kafka *Kafka) (*Connect, error) {
	app, err := fetchJavaApp(ctx, "connect-"+kafkaVersion, connectPOM)
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	c := &Connect{URL: "http://" + address}
	if c.dir, err = os.MkdirTemp("", "topicsync-connect-"); err != nil {
		return nil, err
	}
	properties := filepath.Join(c.dir, "worker.properties")
	flags := []string{"-Xmx384m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}
	c.daemon = daemon{
		name: "Kafka Connect", log: filepath.Join(c.dir, "worker.log"),
		ready: func(ctx context.Context) bool { return c.Call(ctx, http.MethodGet, "health", nil, nil) == nil },
		command: func() *exec.Cmd {
			return app.command(context.Background(), flags, "org.apache.kafka.connect.cli.ConnectDistributed", properties)
		},
	}
	group := "connect-" + strings.ToLower(rand.Text()[:8])
	if err = writeFile(properties, fmt.Sprintf(connectProperties, strings.Join(kafka.Addresses, ","), c.URL, group)); err == nil {
		err = c.daemon.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// ErrNoConnector is Connect's 404.
var ErrNoConnector = errors.New("not found")

// Call sends a request as a person would, and again while Connect is rebalancing. The body and the reply may be nil.
func (c *Connect) Call(ctx context.Context, method, path string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		status, answer, err := c.send(ctx, method, path, body)
		switch {
		case err != nil:
			return err
		case status == http.StatusConflict && !bytes.Contains(answer, []byte("already exists")), bytes.Contains(answer, []byte("a rebalance is expected")):
			time.Sleep(100 * time.Millisecond)
		case status == http.StatusNotFound:
			return fmt.Errorf("%s %s: %w", method, path, ErrNoConnector)
		case status >= http.StatusMultipleChoices:
			return fmt.Errorf("%s %s: HTTP %d: %s", method, path, status, answer)
		case reply == nil:
			return nil
		default:
			return json.Unmarshal(answer, reply)
		}
	}
}

func (c *Connect) send(ctx context.Context, method, path string, body any) (status int, answer []byte, err error) {
	var payload []byte
	if body != nil {
		if payload, err = json.Marshal(body); err != nil {
			return 0, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+"/"+path, bytes.NewReader(payload))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // so that no write meets a connection which Connect has just closed
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// Close kills the worker.
func (c *Connect) Close() error {
	c.daemon.kill()
	return os.RemoveAll(c.dir)
}
