package servers

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"topicsync/provider/kafka/kafkatest"
)

// The variables that name a Kafka which already runs.
const (
	EnvKafka     = "TOPICSYNC_TEST_KAFKA"      // plaintext host:port pairs, comma-separated
	EnvKafkaLogs = "TOPICSYNC_TEST_KAFKA_LOGS" // optional: its request logs, comma-separated
)

// Kafka's own tools, for Kafka.Tool.
const (
	KafkaConfigs = "kafka.admin.ConfigCommand"
	KafkaACLs    = "org.apache.kafka.tools.AclCommand"
	KafkaTopics  = "org.apache.kafka.tools.TopicCommand"
)

const kafkaVersion = "4.3.1"

const kafkaPOM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>topicsync</groupId>
  <artifactId>kafka</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>` + kafkaVersion + `</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>` + kafkaVersion + `</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`

// KafkaOptions describes a cluster. The zero value is one small broker.
type KafkaOptions struct {
	Brokers    int               // broker N is in rack-N; broker 1 is also the only controller
	Properties map[string]string // added to every broker's, or replacing them
	Heap       string            // per broker, as for -Xmx; 512m by default
	Secured    bool              // turns on the authorizer, and adds a listener for SCRAM; plaintext clients are super users
	RequestLog bool              // needed by Kafka.Writes
	ZooKeeper  bool              // runs the oldest Kafka that is tested, which cannot be Secured

	flags  []string                // for Java
	listen func(map[string]string) // adds listeners to a broker's properties
}

// Kafka is an Apache Kafka cluster.
type Kafka struct {
	Addresses     []string  // plaintext listeners
	SASLAddresses []string  // under KafkaOptions.Secured
	Brokers       []*Broker // in order of ID; empty for a cluster that was already running

	Emulation *kafkatest.Cluster // set if an emulation stands in for the brokers

	dir       string
	requests  *requestLog
	zooKeeper daemon
}

// KafkaFromEnv returns the cluster that EnvKafka names, or nil if it is unset.
func KafkaFromEnv() *Kafka {
	addresses := os.Getenv(EnvKafka)
	if addresses == "" {
		return nil
	}
	k := &Kafka{Addresses: strings.Split(addresses, ",")}
	if logs := os.Getenv(EnvKafkaLogs); logs != "" {
		k.requests = newRequestLog(strings.Split(logs, ","))
	}
	return k
}

// StartKafka starts a new, empty cluster and waits until every broker serves.
func StartKafka(ctx context.Context, options KafkaOptions) (*Kafka, error) {
	fetch := fetchKafka
	if options.ZooKeeper {
		fetch = fetchOldKafka
	}
	app, err := fetch(ctx)
	if err != nil {
		return nil, err
	}
	return startKafka(ctx, app, options)
}

func startKafka(ctx context.Context, app javaApp, options KafkaOptions) (*Kafka, error) {
	dir, err := os.MkdirTemp("", "topicsync-kafka-")
	if err != nil {
		return nil, err
	}
	k := &Kafka{dir: dir}
	if err := k.boot(ctx, app, options); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func fetchKafka(ctx context.Context) (javaApp, error) {
	app, err := fetchJavaApp(ctx, "kafka-"+kafkaVersion, kafkaPOM)
	if err != nil {
		return app, err
	}
	return app.withClassArchive(ctx, func(ctx context.Context, app javaApp) error {
		k, err := startKafka(ctx, app, KafkaOptions{RequestLog: true})
		if err != nil {
			return err
		}
		return errors.Join(k.Brokers[0].Stop(), k.Close())
	})
}

func (k *Kafka) boot(ctx context.Context, app javaApp, options KafkaOptions) error {
	controller, err := FreeAddress()
	if err != nil {
		return err
	}
	if options.ZooKeeper {
		if err := k.launchZooKeeper(app, controller); err != nil {
			return err
		}
	}
	var logs []string
	for id := 1; id <= max(1, options.Brokers); id++ {
		address, err := FreeAddress()
		if err != nil {
			return err
		}
		b := newBroker(app, id, address, filepath.Join(k.dir, fmt.Sprint("broker-", id)), jvmFlags(options))
		k.Brokers = append(k.Brokers, b)
		k.Addresses = append(k.Addresses, address)
		logs = append(logs, b.daemon.log)
	}
	if options.RequestLog {
		k.requests = newRequestLog(logs)
	}

	clusterID := newUUID()
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range k.Brokers {
		properties := b.properties(controller)
		if options.ZooKeeper {
			b.useZooKeeper(properties, controller)
		}
		if options.Secured {
			if err := k.secure(properties); err != nil {
				return errors.Join(err, group.Wait())
			}
		}
		if options.listen != nil {
			options.listen(properties)
		}
		maps.Copy(properties, options.Properties)
		group.Go(func() error {
			if err := b.format(ctx, clusterID, properties); err != nil {
				return err
			}
			return b.Start(ctx)
		})
	}
	return group.Wait()
}

func jvmFlags(options KafkaOptions) []string {
	flags := []string{"-Xmx" + cmp.Or(options.Heap, "512m"), "-Dorg.slf4j.simpleLogger.showDateTime=true"}
	if options.RequestLog {
		flags = append(flags, "-Dorg.slf4j.simpleLogger.log.kafka.request.logger=debug")
	}
	return append(flags, options.flags...)
}

func newUUID() string {
	id := make([]byte, 16)
	rand.Read(id)
	id[0] &= 0x7f // so that it cannot start with "-" and be read as a flag
	return base64.RawURLEncoding.EncodeToString(id)
}

// Tool runs one of Kafka's command-line tools against the cluster, and returns
// what it printed.
func (k *Kafka) Tool(ctx context.Context, class string, args ...string) (string, error) {
	app, err := fetchKafka(ctx)
	if err != nil {
		return "", err
	}
	flags := []string{"-Xmx256m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"}
	args = append([]string{"--bootstrap-server", strings.Join(k.Addresses, ",")}, args...)
	// The tools give up after a fixed 30 seconds, and can safely be run again.
	for deadline := time.Now().Add(patience); ; {
		out, err := output(app.command(ctx, flags, class, args...))
		if err == nil || !strings.Contains(out, "TimeoutException") || time.Now().After(deadline) {
			return out, err
		}
	}
}

// Env returns the NAME=value pairs from which KafkaFromEnv finds this cluster.
func (k *Kafka) Env() []string {
	env := []string{EnvKafka + "=" + strings.Join(k.Addresses, ",")}
	if k.LogsRequests() {
		env = append(env, EnvKafkaLogs+"="+strings.Join(k.requests.paths, ","))
	}
	return env
}

// Close kills the brokers and removes their data. It leaves alone a cluster
// that was already running.
func (k *Kafka) Close() error {
	for _, b := range k.Brokers {
		b.daemon.kill()
	}
	k.zooKeeper.kill()
	if k.LogsRequests() {
		k.requests.close()
	}
	return os.RemoveAll(k.dir)
}

// KafkaToolScript returns a shell script that runs one of Kafka's tools, as those in its bin folder do.
func KafkaToolScript(ctx context.Context, class string) (string, error) {
	app, err := fetchKafka(ctx)
	if err != nil {
		return "", err
	}
	words := app.command(ctx, []string{"-Xmx256m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"}, class).Args
	return "#!/bin/sh\nexec '" + strings.Join(words, "' '") + "' \"$@\"\n", nil
}
