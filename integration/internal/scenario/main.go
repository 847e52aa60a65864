package scenario

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
)

var (
	// turns holds a place for each scenario that is under way.
	turns chan struct{}

	cleanupsMu sync.Mutex
	cleanups   []func() error
)

// Main runs a package's tests, then removes what they shared. Call it from TestMain.
//
// It applies -parallel itself, since Go would start the tests in any order, and a long one last.
func Main(m *testing.M) {
	flag.Parse()
	parallel := flag.Lookup("test.parallel").Value.(flag.Getter)
	turns = make(chan struct{}, parallel.Get().(int))
	_ = parallel.Set("10000") // it takes any number
	m.Run()
	for _, cleanup := range cleanups {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "cleaning up:", err)
		}
	}
}

func atExit(cleanup func() error) {
	cleanupsMu.Lock()
	defer cleanupsMu.Unlock()
	cleanups = append(cleanups, cleanup)
}

// NewLong is New for a test that spends most of a minute or more waiting, as for
// a lease or a restart. It starts at once, so that the others run in that time.
func NewLong(t *testing.T, options ...Option) *Scenario {
	t.Helper()
	t.Parallel()
	return setUp(t, options)
}

// New sets up a scenario with no definitions. It marks a test as parallel, and waits for its turn.
func New(t testing.TB, options ...Option) *Scenario {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	turns <- struct{}{}
	t.Cleanup(func() { <-turns })
	return setUp(t, options)
}
