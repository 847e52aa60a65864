package servers

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
)

// oldKafkaVersion is the oldest that is tested.
const oldKafkaVersion = "2.8.2"

const oldKafkaPOM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>topicsync</groupId>
  <artifactId>old-kafka</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>` + oldKafkaVersion + `</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`

func fetchOldKafka(ctx context.Context) (javaApp, error) {
	return fetchJavaApp(ctx, "kafka-"+oldKafkaVersion, oldKafkaPOM)
}

// launchZooKeeper does not wait, since the brokers do.
func (k *Kafka) launchZooKeeper(app javaApp, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	dir := filepath.Join(k.dir, "zookeeper")
	file := filepath.Join(dir, "zoo.cfg")
	if err := writeFile(file, "dataDir="+dir+"\nclientPortAddress="+host+"\nclientPort="+port+"\nadmin.enableServer=false\nforceSync=no\n"); err != nil {
		return err
	}
	k.zooKeeper = daemon{name: "ZooKeeper", log: filepath.Join(dir, "server.log"), command: func() *exec.Cmd {
		return app.command(context.Background(), []string{"-Xmx64m"}, "org.apache.zookeeper.server.ZooKeeperServerMain", file)
	}}
	return k.zooKeeper.launch()
}

// useZooKeeper takes KRaft out of a broker's properties.
func (b *Broker) useZooKeeper(properties map[string]string, address string) {
	for _, key := range []string{"process.roles", "node.id", "controller.quorum.voters", "controller.listener.names"} {
		delete(properties, key)
	}
	properties["broker.id"], properties["listeners"] = strconv.Itoa(b.ID), "PLAINTEXT://"+b.Address
	properties["zookeeper.connect"], properties["zookeeper.connection.timeout.ms"] = address, strconv.FormatInt(patience.Milliseconds(), 10)
	properties["zookeeper.session.timeout.ms"] = "60000" // the most that ZooKeeper grants
}
