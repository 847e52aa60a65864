package servers

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Broker is one node of a cluster that StartKafka started.
type Broker struct {
	ID      int
	Address string

	app    javaApp
	dir    string
	daemon daemon
}

func newBroker(app javaApp, id int, address, dir string, jvmFlags []string) *Broker {
	b := &Broker{ID: id, Address: address, app: app, dir: dir}
	b.daemon = daemon{
		name:  fmt.Sprint("Kafka broker ", id),
		log:   filepath.Join(dir, "server.log"),
		ready: b.serving,
		command: func() *exec.Cmd {
			return app.command(context.Background(), jvmFlags, "kafka.Kafka", b.propertiesFile())
		},
	}
	return b
}

// Start starts a stopped broker on its old port and data, and waits until it serves.
// Any but broker 1 must first wait out broker.session.timeout.ms, so shorten that.
func (b *Broker) Start(ctx context.Context) error { return b.daemon.start(ctx) }

// Stop shuts the broker down cleanly.
func (b *Broker) Stop() error { return b.daemon.stop() }

// Restart is Stop, then Start.
func (b *Broker) Restart(ctx context.Context) error {
	if err := b.Stop(); err != nil {
		return err
	}
	return b.Start(ctx)
}

// SetProperty changes the broker's file, for its next start.
func (b *Broker) SetProperty(key, value string) error {
	text, err := os.ReadFile(b.propertiesFile())
	if err != nil {
		return err
	}
	return writeFile(b.propertiesFile(), string(text)+key+"="+value+"\n") // the last line for a key wins
}

func (b *Broker) propertiesFile() string { return filepath.Join(b.dir, "server.properties") }

func (b *Broker) properties(controller string) map[string]string {
	properties := map[string]string{
		"process.roles":                    "broker",
		"node.id":                          strconv.Itoa(b.ID),
		"broker.rack":                      fmt.Sprint("rack-", b.ID),
		"listeners":                        "PLAINTEXT://" + b.Address,
		"controller.quorum.voters":         "1@" + controller,
		"controller.listener.names":        "CONTROLLER",
		"log.dirs":                         filepath.Join(b.dir, "data"),
		"auto.create.topics.enable":        "false",
		"offsets.topic.replication.factor": "1",
		"offsets.topic.num.partitions":     "1",
		"group.initial.rebalance.delay.ms": "0",
		"log.index.size.max.bytes":         "4096",
		"log.cleaner.dedupe.buffer.size":   "2097152",
		"log.segment.delete.delay.ms":      "1000",
		"num.network.threads":              "1", // keeps the request log in order

		// An idle cluster stays idle.
		"metadata.max.idle.interval.ms": "0",
		"metric.reporters":              "",

		// A broker that the machine holds up is not taken for dead.
		"broker.session.timeout.ms":              "300000",
		"initial.broker.registration.timeout.ms": "600000",
		"replica.lag.time.max.ms":                "300000",
	}
	if b.ID == 1 {
		properties["process.roles"] = "broker,controller"
		properties["listeners"] += ",CONTROLLER://" + controller
	}
	return properties
}

func (b *Broker) format(ctx context.Context, clusterID string, properties map[string]string) error {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", key, properties[key])
	}
	if err := writeFile(b.propertiesFile(), text.String()); err != nil || properties["zookeeper.connect"] != "" {
		return err // only KRaft's storage is formatted
	}
	if b.ID != 1 {
		// This is all that Kafka's tool would write for a broker that is no controller.
		identity := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%d\ndirectory.id=%s\n", clusterID, b.ID, newUUID())
		return writeFile(filepath.Join(properties["log.dirs"], "meta.properties"), identity)
	}
	_, err := output(b.app.command(ctx, nil, "kafka.tools.StorageTool", "format", "-t", clusterID, "-c", b.propertiesFile()))
	if err != nil {
		return fmt.Errorf("formatting Kafka's storage (Kafka needs Java 17 or later): %w", err)
	}
	return nil
}

// serving reports whether the broker lists itself, which it does once unfenced.
func (b *Broker) serving(ctx context.Context) bool {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Address), kgo.ClientID("readiness"))
	if err != nil {
		return false
	}
	defer client.Close()
	metadata, err := askMetadata(ctx, client)
	return err == nil && slices.ContainsFunc(metadata.Brokers, func(listed kmsg.MetadataResponseBroker) bool {
		return int(listed.NodeID) == b.ID
	})
}

// askMetadata asks the client's one seed, and no other broker, about the brokers and some topics.
func askMetadata(ctx context.Context, client *kgo.Client, topics ...kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = append([]kmsg.MetadataRequestTopic{}, topics...) // nil would ask about all
	return request.RequestWith(ctx, client.SeedBrokers()[0])
}
