// Command servers starts Kafka and Gitea, prints the environment variables that
// point the integration tests at them, and stops them when it is signalled.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"topicsync/integration/internal/servers"
)

func main() {
	brokers := flag.Int("brokers", 1, "number of Kafka brokers")
	flag.Parse()
	if err := serve(*brokers); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(brokers int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	fmt.Fprintln(os.Stderr, "Starting Kafka and Gitea; the first run downloads them.")
	kafka, err := servers.StartKafka(ctx, servers.KafkaOptions{Brokers: brokers, RequestLog: true})
	if err != nil {
		return err
	}
	defer kafka.Close()
	gitea, err := servers.StartGitea(ctx)
	if err != nil {
		return err
	}
	defer gitea.Close()

	for _, variable := range append(kafka.Env(), gitea.Env()...) {
		fmt.Println("export", variable)
	}
	fmt.Fprintln(os.Stderr, "Ready. Ctrl-C stops them and removes their data.")
	<-ctx.Done()
	return nil
}
