package lineage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"topicsync/gitsource"
)

// graph is a shallow clone: each commit has to be fetched before it can be read.
type graph struct {
	commits map[string]gitsource.Commit
	fetched map[string]bool
}

func newGraph() *graph { return &graph{map[string]gitsource.Commit{}, map[string]bool{}} }

func (g *graph) add(seconds int, parents ...string) string {
	id := fmt.Sprint("c", len(g.commits))
	g.commits[id] = gitsource.Commit{ID: id, Parents: parents, Time: time.Unix(int64(seconds), 0)}
	return id
}

func (g *graph) Commit(id string) (gitsource.Commit, error) {
	if !g.fetched[id] {
		return gitsource.Commit{}, gitsource.ErrNotFound
	}
	return g.commits[id], nil
}

func (g *graph) Deepen(_ context.Context, id string) error {
	if g.commits[id].ID == "" {
		return gitsource.ErrNotFound
	}
	g.fetched[id] = true
	return nil
}

func (g *graph) Files(string) ([]gitsource.File, error) { return nil, nil }

func (g *graph) ancestors(id string, into map[string]bool) map[string]bool {
	if !into[id] {
		into[id] = true
		for _, parent := range g.commits[id].Parents {
			g.ancestors(parent, into)
		}
	}
	return into
}

// latest is the slow way: those that pass the test, and are behind no other that does.
func (g *graph) latest(among map[string]bool, test func(string) bool) []string {
	behind := map[string]bool{}
	for id := range among {
		for _, parent := range g.commits[id].Parents {
			if test(id) {
				g.ancestors(parent, behind)
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(among)), func(id string) bool { return !test(id) || behind[id] })
}

func TestAnswersAreExactWhateverTheDates(t *testing.T) {
	for seed := range uint64(1500) {
		rng, g := rand.New(rand.NewPCG(seed, 0)), newGraph()
		ids := []string{g.add(0)}
		for i := range 40 {
			var parents []string
			for range []int{1, 1, 1, 1, 1, 2, 2, 2, 3, 0}[rng.IntN(10)] {
				parents = append(parents, ids[len(ids)-1-rng.IntN(min(len(ids), 6))])
			}
			ids = append(ids, g.add([]int{i, 0, -i, rng.IntN(40)}[seed%4], parents...))
		}
		h, from, to := New(g), ids[rng.IntN(len(ids))], ids[20+rng.IntN(20)]
		old, all := g.ancestors(from, map[string]bool{}), g.ancestors(to, map[string]bool{})
		marked := func(id string) bool { return slices.Index(ids, id)%5 == 0 }

		r, errRange := h.Between(t.Context(), from, to)
		base, errBase := h.CommonAncestor(t.Context(), from, to)
		found, errSearch := h.Search(t.Context(), to, func(id, _ string) (bool, error) { return marked(id), nil })
		found, errLatest := h.Latest(t.Context(), found)
		if err := errors.Join(errRange, errBase, errSearch, errLatest); err != nil {
			t.Fatal(err)
		}
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(id string) bool { return old[id] })
		if got := slices.Sorted(slices.Values(r.Commits)); !slices.Equal(got, want) || r.Known != all[from] {
			t.Fatalf("seed %d: %s..%s is %v (known: %v), want %v (%v)", seed, from, to, got, r.Known, want, all[from])
		}
		if want := g.latest(all, func(id string) bool { return old[id] }); !slices.Contains(want, base) && (base != "" || len(want) > 0) {
			t.Fatalf("seed %d: the common ancestor is %q, want one of %v", seed, base, want)
		}
		if got, want := slices.Sorted(slices.Values(found)), g.latest(all, marked); !slices.Equal(got, want) {
			t.Fatalf("seed %d: the search found %v, want %v", seed, got, want)
		}
	}
}

func TestOldHistoryIsNotFetched(t *testing.T) {
	for name, tick := range map[string]int{"with rising dates": 1, "with equal dates": 0} {
		g := newGraph()
		line := []string{g.add(0)}
		for i := range 5000 {
			line = append(line, g.add(i*tick, line[i]))
		}
		from := line[5000]
		to := g.add(6001*tick, from, g.add(6000*tick, line[4990]))
		if r, err := New(g).Between(t.Context(), from, to); err != nil || len(r.Commits) != 2 || len(g.fetched) > 50 {
			t.Errorf("%s: got %+v and %v, after fetching %d commits", name, r, err, len(g.fetched))
		}
	}
}

func TestCommitThatIsGoneLeavesTheRangeUnknown(t *testing.T) {
	g := newGraph()
	if r, err := New(g).Between(t.Context(), "force-pushed away", g.add(0)); err != nil || r.Known {
		t.Errorf("got %+v and %v", r, err)
	}
}

func TestWalkStopsWithItsContext(t *testing.T) {
	g := newGraph()
	root := g.add(0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(g).Between(ctx, root, g.add(1, root)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
