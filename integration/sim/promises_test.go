package sim

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/provider"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is the promises, by their numbers in docs/promises.md.

func (w *world) require(holds bool, promise int, format string, args ...any) {
	if !holds && w.breach == "" && (*only == 0 || *only == promise) {
		w.breach = fmt.Sprintf("promise %d is broken: %s", promise, fmt.Sprintf(format, args...))
	}
}

func (c *controller) wrote(call string) {
	c.writes++
	c.require(!c.readOnly, 10, "a command that only reads did this: %s", call)
}

func (c *controller) checkGrowth(b *broker, change provider.Change) {
	seen := c.seen[place{cluster: b.name, topic: change.Name}]
	c.require(number(change.Set[resource.Partitions].Text) >= number(seen.live().Fields[resource.Partitions]), 1, "asked for fewer partitions of %s", change.Name)
}

// checkWrite judges a request just before the broker carries it out.
func (c *controller) checkWrite(b *broker, change provider.Change) {
	at := place{cluster: b.name, topic: change.Name}
	seen, wasRead := c.seen[at]
	c.require(wasRead, 5, "%s was written without having been read", change.Name)
	c.require(change.Name != excluded && (c.claimed[at] || change.Creates()), 2, "%s is not ours", change.Name)
	if change.Deletes() || change.Name == principal && c.definitions(c.head(b), b).Definitions[change.Key] == nil {
		c.checkDelete(b, change.Name)
		return
	}
	def := c.definitions(c.head(b), b).Definitions[change.Key]
	_, writesIgnored := change.Set[ignored]
	if c.require(!writesIgnored, 2, "an ignored field of %s was written", change.Name); def == nil || def.Unmanaged {
		c.require(false, 2, "%s is not managed", change.Name)
		return
	}
	for _, field := range change.Set.Names() {
		if field == resource.Exists || !change.Creates() {
			c.checkFieldWrite(b, def, seen, field, change.Set[field])
		}
	}
}

func (c *controller) checkDelete(b *broker, name string) {
	now := c.definitions(c.head(b), b)
	c.require(now.Definitions[keyOf(name)] == nil && len(now.Broken) == 0, 1, "%s was deleted, and may still be defined", name)
	c.require(c.recorded(c.passes[b.name][stateBranch(b)], name).Name != "", 6, "%s was deleted with no record of it", name)
	for _, commit := range c.repo.line(c.head(b)) {
		if def := c.definitions(commit, b).Definitions[keyOf(name)]; def != nil {
			c.require(def.DeleteOnRemove, 1, "the last version of %s does not say onRemove: delete", name)
			return
		}
	}
	c.require(false, 1, "%s was deleted, and is nowhere in the tracked branch", name)
}

func (c *controller) checkFieldWrite(b *broker, def *resource.Definition, seen *topic, field string, to resource.Value) {
	at, from := place{b.name, def.Name, field}, seen.live().Fields.Get(field)
	if field == resource.Exists {
		from = resource.Absent
	}
	intent, announced := c.recorded(c.repo.tips[stateBranch(b)], def.Name).Intent[field]
	inGit := announced && (intent.From == from || slices.Contains(intent.To, from) || from == to)
	if c.damaged && !inGit {
		return // it may have been lost, or rolled back, in the last instant
	}
	c.count("write by " + intent.Cause)
	c.require(inGit, 3, "%v was overwritten before %v was in Git", at, from)

	closed, labelled := c.closeOf(b, def.Name)
	// Without a forge, a deleted branch whose merge was force-pushed away is just a deleted branch.
	closed = closed || c.forge == nil && c.rewritten
	c.require(intent.Cause != "rejection" || closed || c.damaged, 9, "%v was restored, and no person closed its proposal", at)
	asCommit := intent.Cause == "commit" || intent.Cause == "conflict"
	before := c.recorded(c.passes[b.name][stateBranch(b)], def.Name)
	_, resumed := before.Intent[field]
	// With no entry, only a discovery that nobody has edited since can be behind the write.
	merged := c.byProposal[c.head(b)]
	byMerge := merged[at] && (before.File != "" || field == resource.Exists || before.Name != "" && merged[place{b.name, def.Name, resource.Exists}])
	c.require(!asCommit || from == to || resumed || c.damaged || !byMerge, 9, "merging a proposal wrote to %v", at)

	if field != retention || !lowers(from, to) || intent.Cause == "command" || slices.Contains(c.restoring, def.Name) {
		return
	}
	c.require(before.Name != "", 6, "the retention of %s was cut with no record of it", def.Name)
	echoed, differs := before.Echoed[field]
	if !differs {
		echoed = before.Declared.Get(field)
	}
	asked := from == echoed || c.everInGit[fact{at, from}] || seen.ours[field] || resumed || intent.Cause == "revert" || labelled
	c.require(asked, 6, "the retention of %s was cut from a hand-set value, and nobody asked for that", def.Name)
}

func lowers(from, to resource.Value) bool {
	inEffect := func(v resource.Value) int {
		if !v.IsSet {
			return number(defaults[retention])
		}
		return number(v.Text)
	}
	return inEffect(to) < inEffect(from)
}

// checkPush judges a push just before the remote takes it.
func (c *controller) checkPush(branch, from, to string) {
	c.require(branch != tracked, 2, "the tracked branch was pushed to")
	for _, b := range c.brokers {
		if branch == stateBranch(b) {
			c.checkRecord(b, from, to)
			return
		}
	}
	c.require(from == "" || c.repo.commits[from].Ours || c.merged[from], 9, "a person's push to %s was overwritten", branch)
}

func (c *controller) checkRecord(b *broker, from, to string) {
	for _, after := range c.lines(to, "resources/") {
		before := c.recorded(from, after.Name)
		_, wasRead := c.seen[place{cluster: b.name, topic: after.Name}]
		same := before.ID == after.ID && maps.Equal(before.Declared, after.Declared) && bytes.Equal(before.Drift, after.Drift)
		released := after.ID == "" && after.Declared == nil && after.Drift == nil
		c.require(wasRead || same || released, 5, "the record of %s changed, and it was not read", after.Name)
	}
	for _, event := range c.lines(to, "changes.jsonl") {
		for _, change := range event.Fields {
			if event.Event == "drift" && event.Name == b.name {
				c.checkSettingsDrift(b, change.Field, change.To)
			} else if event.Event == "drift" {
				c.checkDrift(b, event.Name, change.Field, change.To)
			}
		}
	}
}

// checkDrift makes sure that a hand is behind whatever is called drift.
func (c *controller) checkDrift(b *broker, name, field string, live resource.Value) {
	at, topicAt := place{b.name, name, field}, place{cluster: b.name, topic: name}
	seen := c.seen[topicAt]
	actual := seen.live().Fields.Get(field)
	if field == resource.Exists {
		actual = map[bool]resource.Value{true: resource.Present, false: resource.Absent}[seen != nil]
	}
	_, wasRead := c.seen[topicAt]
	c.require(wasRead && live == actual, 5, "%v is called drifted to %v, which is not what was read", at, live)

	byHand := c.everByHand[fact{at, live}] && (seen == nil || !seen.ours[field])
	// Git took a value from a proposal after the cluster had moved on.
	staleMerge := c.everByHand[fact{at, gitValue(c.definitions(c.head(b), b), name, field)}] || c.byProposal[c.head(b)][at]
	// After a crash, a value that the broker changed on its way in cannot be told from a hand's.
	ambiguous := field == clamped && live.Text == fmt.Sprint(ceiling)
	c.require(byHand || staleMerge || ambiguous || c.damaged || c.everUnmanaged[topicAt], 4, "our own write to %v is called drift", at)
}

func (w *world) checkOneProposal() {
	open := map[string]bool{}
	for _, pr := range w.forge.pulls {
		if words := strings.Fields(pr.title); pr.State == forge.Open && words[0] == "Drift" {
			subject := words[2] + strings.TrimSuffix(words[4], ":")
			w.require(!open[subject], 9, "%s has two open proposals", subject)
			open[subject] = true
		}
	}
}

// heal stops the faults. One file stays broken and one cluster down at first, and must hold up nothing else.
func (w *world) heal() {
	w.faults, w.overlap = 0, 0
	w.note("healing, with a broken file")
	w.commit("break a file", map[string][]byte{brokenFile: []byte("config: [\n")})
	w.brokers[0].down = len(w.brokers) > 1
	w.converge(7)
	w.note("healing")
	w.commit("mend", map[string][]byte{brokenFile: nil})
	w.brokers[0].down = false
	w.converge(8)

	w.note("quiet")
	for _, c := range w.controllers {
		before := w.writes
		c.sync(reconcile.Options{})
		w.require(w.writes == before, 8, "a pass after convergence wrote something")
		const perCluster = 7 // a listing; a quick, three careful reads; two checks
		w.require(c.brokerCalls <= perCluster*len(w.brokers) && c.forgeCalls <= 2, 11, "an idle pass made %d broker and %d forge calls", c.brokerCalls, c.forgeCalls)
		w.require(c.quickReads <= len(w.brokers), 11, "an idle pass read topics one by one")
	}
}

// converge gives one controller three passes, once any stale lease has run out.
func (w *world) converge(promise int) {
	c := w.controllers[0]
	if len(w.controllers) > 1 {
		c.sync(reconcile.Options{}) // a lease taken before the clock went back runs out only by being watched
	}
	var report reconcile.Report
	for range 3 {
		w.now = w.now.Add(time.Minute)
		w.finishMoves()
		report = c.sync(reconcile.Options{})
	}
	for _, b := range w.brokers {
		if !b.down {
			w.checkConverged(promise, b, report)
		}
	}
}

func (w *world) checkConverged(promise int, b *broker, report reconcile.Report) {
	set := w.definitions(w.repo.tips[tracked], b)
	for _, key := range resource.SortedKeys(set.Definitions) {
		i := slices.IndexFunc(report.Resources, func(res reconcile.Resource) bool { return res.Cluster == b.name && res.Key == key })
		if w.require(i >= 0 || key.Name == excluded, promise, "%s is not reported", key); i < 0 {
			continue
		}
		if key == settingsKey(b) {
			w.checkSettingsConverged(promise, b, set.Definitions[key], report.Resources[i])
			continue
		}
		res, def, t := report.Resources[i], set.Definitions[key], b.topics[key.Name]
		switch res.Status {
		case plan.InSync:
			w.require(key.Name == principal || t != nil && !t.moving && (!b.throttled[key.Name] || w.damaged), promise, "%s is called in sync, and is missing or mid-move", key)
			for _, field := range sorted(def.Fields) {
				same := t.live().InEffect(field) == def.Fields.Get(field)
				w.require(same || field == clamped || field == ignored, promise, "%s is called in sync, and its %s is not", key, field)
			}
		case plan.Drifted:
			policy := plan.Input{Definition: def, Defaults: plan.Defaults{OnDrift: w.settings.OnDrift}}.OnDrift()
			reviewed := res.Review != nil && w.repo.tips[res.Review.Branch] != "" && (w.forge == nil || w.forge.openFrom(res.Review.Branch) != nil)
			w.require(reviewed || res.Message != "" || policy == resource.Ignore, promise, "%s is drifted, with neither a review nor a reason", key)
		case plan.Pending:
			w.require(false, promise, "%s is still pending", key)
		case plan.Failed:
			w.require(def.Fields[segment] == tooSmall, promise, "%s has failed, and nothing is wrong with it", key)
		case plan.Blocked:
			w.require(res.Message != "" && !strings.Contains(res.Message, brokenFile), promise, "%s is blocked for no reason of its own", key)
		}
	}
}
