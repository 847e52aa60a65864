package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"
)

// figure is one row of the table. Without a target, met means nothing.
type figure struct {
	name, measured, against, result, target string
	met                                     bool
}

// noTarget stands for the limit of a figure that is only shown.
const noTarget = 0

func (b *bench) add(f figure) { b.figures = append(b.figures, f) }

// addRatio compares the medians of two sets of times.
func (b *bench) addRatio(name string, measured, against []time.Duration, limit float64) {
	top, bottom := median(measured), median(against)
	b.add(ratio(name, showTime(top), showTime(bottom), float64(top)/float64(bottom), limit))
}

func ratio(name, measured, against string, times, limit float64) figure {
	f := figure{name: name, measured: measured, against: against, result: fmt.Sprintf("%.2f×", times), met: times <= limit}
	if limit != noTarget {
		f.target = fmt.Sprintf("≤ %g×", limit)
	}
	return f
}

func median[T ~int64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// interleave takes each measurement once in a round, and each round starts with
// the next one, so that a warming or busy machine favours none.
func (b *bench) interleave(rounds int, what string, measurements ...func() (time.Duration, error)) ([][]time.Duration, error) {
	times := make([][]time.Duration, len(measurements))
	for round := range rounds {
		b.progress.say("%s, round %d of %d", what, round+1, rounds)
		for turn := range measurements {
			i := (round + turn) % len(measurements)
			took, err := measurements[i]()
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	return times, nil
}

func printTable(out io.Writer, figures []figure) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Figure\tMeasured\tAgainst\tResult\tTarget\tMet")
	for _, f := range figures {
		met := "NO"
		if f.target == "" {
			met = "-"
		} else if f.met {
			met = "yes"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", f.name, f.measured, cmp.Or(f.against, "-"), cmp.Or(f.result, "-"), cmp.Or(f.target, "-"), met)
	}
	table.Flush()
}

func showTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

const megabyte = 1_000_000

func showBytes(n int64) string { return fmt.Sprintf("%d MB", (n+megabyte/2)/megabyte) }

func showCount(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", showCount(n/1000), n%1000)
}
