package servers

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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
		"broker.heartbeat.interval.ms":     "500",
		"log.index.size.max.bytes":         "4096",
		"log.cleaner.dedupe.buffer.size":   "2097152",
		"log.segment.delete.delay.ms":      "1000",
		"num.network.threads":              "1", // keeps the request log in order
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
	if err := writeFile(b.propertiesFile(), text.String()); err != nil {
		return err
	}
	_, err := output(b.app.command(ctx, nil, "kafka.tools.StorageTool", "format", "-t", clusterID, "-c", b.propertiesFile()))
	if err != nil {
		return fmt.Errorf("formatting Kafka's storage (Kafka needs Java 17 or later): %w", err)
	}
	return nil
}

// serving reports whether the broker lists itself, which it does once unfenced.
func (b *Broker) serving(ctx context.Context) bool {
	metadata, err := askMetadata(ctx, b.Address, "readiness")
	return err == nil && slices.ContainsFunc(metadata.Brokers, func(listed kmsg.MetadataResponseBroker) bool {
		return int(listed.NodeID) == b.ID
	})
}

// askMetadata asks the broker at address, and no other, for the list of brokers.
func askMetadata(ctx context.Context, address, clientID string) (*kmsg.MetadataResponse, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ClientID(clientID))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{}
	return request.RequestWith(ctx, client.SeedBrokers()[0])
}
