// Command floor does the floor's work as a process of its own, which links
// nothing else and so starts as fast as it can.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"topicsync/integration/bench/internal/floor"
)

func main() {
	address := flag.String("broker", "", "the broker's `host:port`")
	count := flag.Int("topics", 0, "how many topics")
	value := flag.String("value", "", "for change, the new value of "+floor.Varied)
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0), *address, floor.Names(*count), *value); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, work, address string, names []string, value string) error {
	client, err := floor.New(address)
	if err != nil {
		return err
	}
	defer client.Close()
	switch work {
	case "check":
		return client.Check(ctx, names)
	case "create":
		return client.Create(ctx, names)
	case "change":
		return client.Change(ctx, names, value)
	}
	return fmt.Errorf("%q is not check, create or change", work)
}
