package sim

import (
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/reconcile/resource"
)

// This file is what happens in an old, shared repository.

// passTime adds other people's commits, more than any window that a search might use.
func (w *world) passTime() {
	head := w.repo.tips[tracked]
	tip := head
	for range pick(w, []int{30, 30, 1100}) {
		c := &commit{Commit: gitsource.Commit{ID: fmt.Sprint("c", len(w.repo.commits)), Parents: []string{tip}}, tree: w.repo.commits[head].tree}
		w.repo.commits[c.ID], w.catalogs[c.ID], w.byProposal[c.ID], tip = c, w.catalogs[head], w.byProposal[head], c.ID
	}
	w.count("long history")
	w.note("git: other commits, up to %s", tip)
	w.repo.tips[tracked] = tip
}

// mergeStale merges a proposal that is no longer on its branch, as from someone's clone.
func (w *world) mergeStale() {
	stale := slices.DeleteFunc(sorted(w.shownAt), func(id string) bool {
		return id == "" || w.merged[id] || slices.ContainsFunc(sorted(w.repo.tips), func(b string) bool { return w.repo.tips[b] == id })
	})
	if len(stale) == 0 {
		return
	}
	tip, head := pick(w, stale), w.repo.tips[tracked]
	base := w.repo.commits[tip].Parents[0]
	files := w.repo.changes(base, tip)
	if !w.mergesCleanly(head, base, files) {
		return
	}
	message, parents := w.repo.commits[tip].Message, []string{tip}[:w.rng.IntN(2)]
	if !slices.Contains(w.repo.line(head), base) {
		parents = nil
	}
	traced := len(parents) > 0 || w.chance(0.5)
	if !traced || len(parents) > 0 {
		message, _, _ = strings.Cut(message, "\n")
	}
	id := w.repo.write(gitsource.Draft{Parent: head, Message: message, Files: files}, false, parents...)
	w.merged[tip] = true
	w.count(map[bool]string{true: "stale merge", false: "stale squash with only a title"}[traced])
	w.note("review: merge the stale %s as %s, traced: %v", tip, id, traced)
	for _, b := range w.brokers {
		for _, name := range names {
			for _, field := range slices.Concat([]string{resource.Exists}, fields, grants) {
				if v := gitValue(w.definitions(id, b), name, field); v != gitValue(w.definitions(head, b), name, field) {
					w.stale[fact{place{b.name, name, field}, v}] = traced
				}
			}
		}
	}
	w.advance(id, true)
	if w.chance(0.3) {
		w.passTime()
	}
}

// checkStaleWrite judges the write of a value that a stale proposal brought into Git.
func (c *controller) checkStaleWrite(b *broker, at place, from, to resource.Value) {
	traced := c.stale[fact{at, to}] && !c.rewritten && !c.everBroken[at.topic]
	discards := at.field == retention && lowers(from, to) || at.field == resource.Exists && to == resource.Absent
	// An open review of what was undone offers the same edit, and merging that is meant to write.
	undone := slices.ContainsFunc(sorted(c.repo.tips), func(branch string) bool {
		return strings.HasPrefix(branch, prefix+"/reverted/"+b.name+"/topic-"+at.topic+"-")
	})
	asked := slices.Contains(c.restoring, at.topic) || undone
	c.require(!traced && (!discards || asked) || c.damaged(b), 12, "a stale proposal's merge wrote %v to %v", to, at)
}
