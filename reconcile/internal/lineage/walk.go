package lineage

import (
	"container/heap"
	"context"
)

// walk goes back from a tip, and leaves out whatever is behind a hidden commit. It reads
// hidden history only until no way that is still open could lead anywhere else.
//
// So it visits every commit that is not hidden. Where dates mislead, it may also visit
// some that are, and never learn of it.
type walk struct {
	history *History
	nodes   map[string]*node
	queue   queue
	// open counts the queued nodes that are not hidden.
	open    int
	visited []*node
}

type node struct {
	id           string
	parents      []string
	hidden, read bool
	// time is that of the child that it was reached from, so that it need not be fetched to be queued.
	time  int64
	order int
}

func (h *History) newWalk() *walk { return &walk{history: h, nodes: map[string]*node{}} }

// reach queues a commit, and passes on to all that is known behind it that it is hidden.
func (w *walk) reach(id string, time int64, hidden bool) {
	for ids := []string{id}; len(ids) > 0; ids = ids[1:] {
		switch n := w.nodes[ids[0]]; {
		case n == nil:
			n = &node{id: ids[0], hidden: hidden, time: time, order: len(w.nodes)}
			if w.nodes[n.id] = n; !hidden {
				w.open++
			}
			heap.Push(&w.queue, n)
		case hidden && !n.hidden:
			if n.hidden, ids = true, append(ids, n.parents...); !n.read {
				w.open--
			}
		}
	}
}

// run calls visit, if it is not nil, with each commit. True hides what is behind that one.
func (w *walk) run(ctx context.Context, visit func(*node) (bool, error)) error {
	for w.open > 0 {
		n := heap.Pop(&w.queue).(*node)
		l, err := w.history.link(ctx, n.id)
		if err != nil {
			return err
		}
		n.parents, n.read = l.parents, true
		hides := n.hidden
		if !n.hidden {
			w.open, w.visited = w.open-1, append(w.visited, n)
		}
		if !n.hidden && visit != nil {
			if hides, err = visit(n); err != nil {
				return err
			}
		}
		for _, parent := range n.parents {
			w.reach(parent, l.time, hides)
		}
	}
	return nil
}

// queue gives the newest first and, among equals, the first that was reached.
type queue []*node

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(n any)   { *q = append(*q, n.(*node)) }

func (q queue) Less(i, j int) bool {
	return q[i].time > q[j].time || q[i].time == q[j].time && q[i].order < q[j].order
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
