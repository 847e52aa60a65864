package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"topicsync/integration/internal/scenario"
)

var soakFor = flag.Duration("soak", 0, "how long TestRunStaysFlat runs; 0 leaves it out")

// A gauge is flat if its peak in the second half of the run is within slack of its peak in the first.
// Peaks, because the heap rises until each collection, and the cache and its open files until each
// new clone. A run of under a quarter of an hour or so ends before the peaks repeat, and fails.
var soakGauges = []struct {
	name, metric string
	unit, slack  float64
}{
	{"resident MiB", "process_resident_memory_bytes", 1 << 20, 8},
	{"heap MiB", "go_memstats_heap_alloc_bytes", 1 << 20, 5},
	{"goroutines", "go_goroutines", 1, 5},
	{"open files", "process_open_fds", 1, 5},
	// The cache holds the repository, which the run's own commits add to.
	{"cache MiB", "", 1 << 20, 1},
}

const soakParts = 6

func TestRunStaysFlat(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("run it with: make soak-run")
	}
	s := scenario.New(t)
	committed, proposed, reverted := s.Topic("committed"), s.Topic("proposed"), s.Topic("reverted")
	s.Deploy(committed.Definition(weekly), proposed.Definition(weekly), reverted.Definition(weekly+"onDrift: revert\n"))
	hook := newSlackHook(t)
	s.Configure("notify.url", hook.URL)
	run := s.Run()
	awaitPasses(t, run, 1)

	var parts [soakParts][][]float64
	start, rounds := time.Now(), 0
	for tick := 0; time.Since(start) < *soakFor; tick++ {
		part := min(int(soakParts*time.Since(start) / *soakFor), soakParts-1)
		parts[part] = append(parts[part], sampleGauges(t, s, run))
		switch tick % 15 {
		case 0:
			rounds++
			s.Repo.Commit(committed.Definition(retaining(fmt.Sprint(7+rounds, "d"))))
		case 4:
			proposed.Set("retention.ms", []string{days7, days30}[rounds%2])
		case 8:
			// More often than three times an hour, and the field would be blocked.
			if rounds%90 == 1 {
				reverted.Set("retention.ms", days30)
			}
		case 12:
			get(t, run, "/", nil)
		}
		time.Sleep(time.Second)
	}
	awaitRetention(t, run, committed, fmt.Sprint((7+rounds)*86400000))
	final := scrape(t, run)
	fmt.Printf("%s: %.0f passes, %d commits, %.0f updates, %d notifications, %.0f passes with errors\n", *soakFor,
		final[passCount], rounds, final[`topicsync_changes_total{action="update",cluster="prod"}`], len(hook.messages()), final[errorCount])
	if len(hook.messages()) == 0 {
		t.Error("no drift was announced, so the run did not do its work")
	}
	run.Stop()
	expectFlat(t, parts)
}

func sampleGauges(t *testing.T, s *scenario.Scenario, run *scenario.Controller) (sample []float64) {
	metrics := scrape(t, run)
	metrics[""] = folderSize(s.CacheDir)
	for _, gauge := range soakGauges {
		if metrics[gauge.metric] == 0 {
			t.Fatalf("there is no figure for %s", gauge.name)
		}
		sample = append(sample, metrics[gauge.metric]/gauge.unit)
	}
	return sample
}

// folderSize passes over files that go while it walks.
func folderSize(dir string) (size float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += float64(info.Size())
		}
		return nil
	})
	return size
}

func expectFlat(t *testing.T, parts [soakParts][][]float64) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprint(table, "peak until\t")
	for i := range parts {
		fmt.Fprintf(table, "%s\t", *soakFor*time.Duration(i+1)/soakParts)
	}
	fmt.Fprintln(table, "may grow by\t")
	for g, gauge := range soakGauges {
		var peaks []float64
		fmt.Fprintf(table, "%s\t", gauge.name)
		for _, samples := range parts {
			if len(samples) == 0 {
				t.Fatal("the run was too short to sample. Give it longer")
			}
			highest := slices.MaxFunc(samples, func(a, b []float64) int { return slices.Compare(a[g:], b[g:]) })
			peaks = append(peaks, highest[g])
			fmt.Fprintf(table, "%.2f\t", peaks[len(peaks)-1])
		}
		fmt.Fprintf(table, "%.0f\t\n", gauge.slack)
		if first, last := slices.Max(peaks[:soakParts/2]), slices.Max(peaks[soakParts/2:]); last > first+gauge.slack {
			t.Errorf("%s grew from %.2f to %.2f", gauge.name, first, last)
		}
	}
}
