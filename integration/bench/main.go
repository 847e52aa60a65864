// Command bench times the built binary against a real Kafka, and compares it
// with the floor: a minimal client that does the same work. docs/reference/performance.md
// gives the method.
//
// To add a benchmark, write its function in a file of its own and list it in benchmarks.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type benchmark struct {
	name string
	run  func(*bench, context.Context) error
}

// benchmarks runs in this order, so that the small cluster's writes come before the large one is made.
var benchmarks = []benchmark{
	{"create", (*bench).create},
	{"change", (*bench).change},
	{"impact", (*bench).impact},
	{"topicctl", (*bench).topicctl},
	{"idle-run", (*bench).idleRun},
	{"idle-process", (*bench).idleProcess},
	{"history", (*bench).history},
	{"cold", (*bench).cold},
	{"removal", (*bench).removal},
	{"webhook", (*bench).webhook},
	{"fill", (*bench).fill},
	{"teams", (*bench).teams}, // while every topic is alike
	{"commit", (*bench).commit},
	{"pages", (*bench).pages},
	{"memory", (*bench).memory},
	{"refs", (*bench).refs},
	{"repack", (*bench).repack},
	{"growth", (*bench).growth},
	{"limits", (*bench).limits},
	{"pulsar", (*bench).pulsarIdle},
	{"endpoints", (*bench).endpointsIdle},
}

// roles are what this program does when it starts itself as a child.
var roles = map[string]func(args []string) error{
	meterRole:  runMeter,
	growthRole: runInMemory,
}

// bench is one run: its options, its clusters and its results.
type bench struct {
	bin          string
	small, large int
	repeats      int
	hold         bool

	dir      string
	stages   map[int]*stage
	cleanups []func()
	progress progress
	figures  []figure
}

func main() {
	var err error
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		err = roles[os.Args[1]](os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	b := &bench{stages: map[int]*stage{}}
	only := flag.String("only", "", "run only these, comma-separated: "+strings.Join(benchmarkNames(), ", "))
	flag.StringVar(&b.bin, "bin", "bin", "the `folder` that holds topicsync and floor")
	flag.IntVar(&b.small, "small", 1000, "topics in the small cluster")
	flag.IntVar(&b.large, "large", 10000, "topics in the large cluster; growth goes from this to ten times it")
	flag.IntVar(&b.repeats, "repeats", 5, "measurements behind each median; the slow benchmarks take fewer")
	flag.BoolVar(&b.hold, "hold", false, "keep the clusters afterwards, to profile against, until Ctrl-C")
	flag.Parse()
	chosen, err := choose(*only)
	if err != nil {
		return err
	}
	if min(b.small, b.large, b.repeats) < 1 || flag.NArg() > 0 {
		return errors.New("-small, -large and -repeats take a number from 1 up, and there are no arguments. See -help")
	}
	if b.bin, err = filepath.Abs(b.bin); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return b.measure(ctx, chosen)
}

func benchmarkNames() (names []string) {
	for _, one := range benchmarks {
		names = append(names, one.name)
	}
	return names
}

func choose(only string) ([]benchmark, error) {
	if only == "" {
		return benchmarks, nil
	}
	wanted := strings.Split(only, ",")
	for _, name := range wanted {
		if !slices.Contains(benchmarkNames(), name) {
			return nil, fmt.Errorf("no benchmark is named %q. There are: %s", name, strings.Join(benchmarkNames(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(benchmarks), func(one benchmark) bool { return !slices.Contains(wanted, one.name) }), nil
}

// measure fails if a benchmark cannot run. A missed target only shows in the table.
func (b *bench) measure(ctx context.Context, chosen []benchmark) (err error) {
	if b.dir, err = os.MkdirTemp("", "topicsync-bench-"); err != nil {
		return err
	}
	defer b.close()
	stop := b.progress.start(os.Stderr)
	for _, one := range chosen {
		b.progress.begin(one.name)
		if failure := one.run(b, ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", one.name, failure))
		}
		if ctx.Err() != nil {
			break
		}
	}
	stop()
	printTable(os.Stdout, b.figures)
	if b.hold {
		for _, s := range b.stages {
			fmt.Fprintf(os.Stderr, "Holding %d topics at %s: topicsync sync --config %s\n", len(s.names), s.address, s.config)
		}
		<-ctx.Done()
	}
	return err
}

func (b *bench) close() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	os.RemoveAll(b.dir)
}

func (b *bench) sizes() []int { return slices.Compact([]int{b.small, b.large}) }

func (b *bench) slowRepeats() int { return min(b.repeats, 3) }
