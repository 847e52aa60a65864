package sim

import (
	"bytes"
	"cmp"
	"context"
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

// This file is the promises, by their numbers in docs/reference/promises.md.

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
	at, before := place{b.name, name, resource.Exists}, c.recorded(c.passes[b.name][stateBranch(b)], name)
	if _, stale := c.stale[fact{at, resource.Absent}]; stale && c.byProposal[c.head(b)][at] && before.Intent == nil {
		c.checkStaleWrite(b, at, resource.Present, resource.Absent)
	}
	for _, commit := range c.repo.line(c.head(b)) {
		if def := c.definitions(commit, b).Definitions[keyOf(name)]; def != nil {
			c.require(def.DeleteOnRemove, 1, "the last version of %s does not say onRemove: delete", name)
			return
		}
	}
	c.require(false, 1, "%s was deleted, and is nowhere in the tracked branch", name)
}

// justDamaged reports whether the record was lost or rolled back while this command ran.
func (c *controller) justDamaged(b *broker) bool { return c.damage[b.name] != c.damageAtStart[b.name] }

// fieldWrite is a write to one field, and the record as its pass found it.
type fieldWrite struct {
	place
	from, to resource.Value
	cause    string
	before   stored
	// resumed says that an earlier pass announced it, and was judged then or had not been told more.
	resumed bool
}

func (c *controller) checkFieldWrite(b *broker, def *resource.Definition, seen *topic, field string, to resource.Value) {
	w := fieldWrite{place: place{b.name, def.Name, field}, from: seen.value(field), to: to, before: c.recorded(c.passes[b.name][stateBranch(b)], def.Name)}
	intent, announced := c.recorded(c.repo.tips[stateBranch(b)], def.Name).Intent[field]
	inGit := announced && (intent.From == w.from || slices.Contains(intent.To, w.from) || w.from == to)
	if c.justDamaged(b) {
		return // the intent that would say what this is may have gone in the last instant
	}
	c.count("write by " + intent.Cause)
	c.require(inGit, 3, "%v was overwritten before %v was in Git", w.place, w.from)
	_, w.resumed = w.before.Intent[field]
	if w.cause = intent.Cause; w.from != to && !w.resumed {
		c.checkCause(b, def, w)
		c.checkDataGuard(seen, w)
	}
}

// checkCause makes sure that whoever the record says asked for a write did so.
func (c *controller) checkCause(b *broker, def *resource.Definition, w fieldWrite) {
	// With no entry, only a discovery that nobody has edited since can be behind the write.
	merged := c.byProposal[c.head(b)]
	discovered := w.before.File == "" && (w.field == resource.Exists || w.before.Name != "") && merged[place{b.name, def.Name, resource.Exists}]
	switch w.cause {
	case "commit", "conflict":
		changed := w.before.File == "" || w.before.Standing != "" || w.before.Declared.Get(w.field) != def.Fields.Get(w.field) || w.before.Offered[w.field] != nil
		c.require(changed, 9, "%v was written, though Git had not changed it and nobody rejected the drift", w.place)
		if _, stale := c.stale[fact{w.place, w.to}]; stale && merged[w.place] && w.before.File != "" {
			c.checkStaleWrite(b, w.place, w.from, w.to)
			return
		}
		c.require(!merged[w.place] || w.before.File == "" && !discovered || c.damaged(b), 9, "merging a proposal wrote to %v", w.place)
	case "revert":
		c.require(c.policy(def) == resource.Revert, 9, "%v was reverted, though its policy is %s", w.place, c.policy(def))
		c.require(!discovered, 9, "merging a discovery wrote to %v", w.place)
	case "rejection":
		closed, _ := c.closeOf(w.place, w.from)
		// Without a forge, a deleted branch whose merge was force-pushed away is just a deleted branch.
		c.require(closed || c.forge == nil && c.rewritten || c.damaged(b), 9, "%v was restored, and no person closed a proposal of %v", w.place, w.from)
	case "command":
		c.require(slices.Contains(c.restoring, def.Name), 9, "%v was restored, and nobody ran --restore", w.place)
	}
}

func (w *world) policy(def *resource.Definition) resource.OnDrift {
	return cmp.Or(def.OnDrift, w.settings.OnDrift)
}

func (c *controller) checkDataGuard(seen *topic, w fieldWrite) {
	if w.field != retention || !lowers(w.from, w.to) || slices.Contains(c.restoring, w.topic) {
		return
	}
	c.require(w.before.Name != "", 6, "the retention of %s was cut with no record of it", w.topic)
	echoed, differs := w.before.Echoed[w.field]
	if !differs {
		echoed = w.before.Declared.Get(w.field)
	}
	_, labelled := c.closeOf(w.place, w.from)
	// A merge can make the hand's value Git's, and a commit then lower it, between two passes.
	accepted := w.before.Offered[w.field] != nil && c.everInGit[fact{w.place, w.from}]
	asked := w.from == echoed || accepted || seen.ours[w.field] || w.cause == "revert" || labelled
	c.require(asked, 6, "the retention of %s was cut from a hand-set value, and nobody asked for that", w.topic)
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
	b, about := c.proposalFor(branch, to)
	if b != nil {
		c.shownAt[to] = map[string]*topic{}
	}
	for _, name := range about {
		c.shownAt[to][name] = c.seen[place{cluster: b.name, topic: name}]
	}
	// To merge a shared review whole is also to merge all that is left of it once a file is dropped.
	c.require(from == "" || c.repo.commits[from].Ours || c.merged[from] || c.merged[c.droppedFrom[from]], 9, "a person's push to %s was overwritten", branch)
}

func (c *controller) checkRecord(b *broker, from, to string) {
	for _, after := range c.lines(to, "resources/") {
		before := c.recorded(from, after.Name)
		_, wasRead := c.seen[place{cluster: b.name, topic: after.Name}]
		same := before.ID == after.ID && maps.Equal(before.Declared, after.Declared) && bytes.Equal(before.Drift, after.Drift)
		for field, echoed := range after.Echoed { // a merge can say that one has gone
			same = same && before.Echoed[field] == echoed
		}
		released := after.ID == "" && after.Declared == nil && after.Drift == nil
		c.require(wasRead || same || released, 5, "the record of %s changed, and it was not read", after.Name)
	}
	for _, before := range c.lines(from, "resources/") {
		_, wasRead := c.seen[place{cluster: b.name, topic: before.Name}]
		defined := c.definitions(c.head(b), b).Definitions[keyOf(before.Name)] != nil
		c.require(wasRead || before.File == "" || !defined || c.recorded(to, before.Name).File != "", 5, "the record of %s was dropped, and it was not read", before.Name)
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
	seen, wasRead := c.seen[topicAt]
	c.require(wasRead && live == seen.value(field), 5, "%v is called drifted to %v, which is not what was read", at, live)

	byHand := c.everByHand[fact{at, live}] && (seen == nil || !seen.ours[field])
	// Git took a value from a proposal after the cluster had moved on.
	before := c.recorded(c.passes[b.name][stateBranch(b)], name)
	merged := c.byProposal[c.head(b)]
	staleMerge := merged[at] || merged[place{b.name, name, resource.Exists}] || before.Offered[field] != nil || len(before.Found.Offered) > 0
	_, onceStale := c.stale[fact{at, gitValue(c.definitions(c.head(b), b), name, field)}]
	staleMerge = staleMerge || c.rewritten && (c.discovered[topicAt] || onceStale) // such a merge may be known for one, or not
	// With the reply lost, a value that the broker changed on its way in cannot be told from a hand's.
	_, unsettled := before.Intent[field]
	ambiguous := unsettled && field == clamped && live.Text == fmt.Sprint(ceiling)
	// Nor can a topic that we created, once it has been changed, be told from someone else's.
	_, creating := before.Intent[resource.Exists]
	ambiguous = ambiguous || creating && seen != nil && (slices.Contains(slices.Collect(maps.Values(seen.ours)), false) || seen.fields[clamped] == fmt.Sprint(ceiling))
	// For what is only followed, any difference from Git is drift.
	def := c.definitions(c.head(b), b).Definitions[keyOf(name)]
	c.require(byHand || staleMerge || ambiguous || c.damaged(b) || def.Unmanaged, 4, "our own write to %v is called drift", at)
}

// checkMergeSettles plans after the merge of a proposal that was up to date, and expects no drift to be left.
func (w *world) checkMergeSettles(branch, tip string, files map[string][]byte) {
	b, about := w.proposalFor(branch, tip)
	outdated := slices.ContainsFunc(about, func(name string) bool { return w.shownAt[tip][name] != b.topics[name] })
	isNote := slices.ContainsFunc(sorted(files), func(path string) bool { return strings.HasPrefix(path, ".topicsync/") })
	if b == nil || isNote || outdated || w.wait > 0 || w.damaged(b) || !w.quiescent() {
		return
	}
	defer func(faults float64) { w.faults = faults }(w.faults)
	w.faults = 0
	w.count("plan after a merge")
	ci := &controller{world: w, name: "ci"}
	r := ci.start()
	ci.readOnly = true
	for _, res := range r.Plan(context.Background(), reconcile.Options{Cluster: b.name}).Resources {
		drifted := slices.ContainsFunc(res.Fields, func(d plan.Diff) bool { return d.Outcome == plan.Drift })
		w.require(!slices.Contains(about, res.Name) || !drifted, 9, "the merge of %s left drift: %v", branch, res.Fields)
	}
}

func (w *world) checkOneProposal() {
	open := map[string]bool{}
	for _, pr := range w.forge.pulls {
		if pr.reopened && !w.repo.commits[pr.Head].Ours {
			continue // it is the person's own by now
		}
		if words := strings.Fields(pr.title); pr.State == forge.Open && words[0] == "Drift" && !isShared(pr.Branch) {
			subject := words[2] + strings.TrimSuffix(words[4], ":")
			w.require(!open[subject], 9, "%s has two open proposals", subject)
			open[subject] = true
		}
	}
}

// heal stops the faults. One file stays broken and one cluster down at first, and must hold up nothing else.
func (w *world) heal() {
	w.faults, w.overlap = 0, 0
	w.endHolds()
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
		c.sync(reconcile.Options{}) // the last had a look at any pull request that was new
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
			w.require(key.Name == principal || t != nil && !t.moving && (!b.throttled[key.Name] || w.damaged(b) && def.Fields[resource.ReplicationFactor] == ""), promise, "%s is called in sync, and is missing or mid-move", key)
			for _, field := range sorted(def.Fields) {
				same := t.live().InEffect(field) == def.Fields.Get(field)
				w.require(same || field == clamped || field == ignored, promise, "%s is called in sync, and its %s is not", key, field)
			}
		case plan.Drifted:
			reviewed := res.Review != nil && w.repo.tips[res.Review.Branch] != "" && (w.forge == nil || w.forge.openFrom(res.Review.Branch) != nil)
			w.require(reviewed || res.Message != "" || w.policy(def) == resource.Ignore, promise, "%s is drifted, with neither a review nor a reason", key)
		case plan.Pending:
			w.require(false, promise, "%s is still pending", key)
		case plan.Failed:
			w.require(def.Fields[segment] == tooSmall || b.denied[key.Name], promise, "%s has failed, and nothing is wrong with it", key)
		case plan.Blocked:
			w.require(res.Message != "" && !strings.Contains(res.Message, brokenFile), promise, "%s is blocked for no reason of its own", key)
		}
	}
}

// checkCounts holds a pass's summary to what the brokers were sent. A write to what has failed counts as a failure alone.
func (c *controller) checkCounts(report reconcile.Report) {
	written := 0
	for _, res := range report.Resources {
		tidied := res.Status == plan.InSync && len(res.Fields) == 0 && res.Action != plan.Delete && res.Action != plan.Create
		if c.received[place{cluster: res.Cluster, topic: res.Name}] && res.Status != plan.Failed && res.Action != plan.Adopt && !tidied {
			written++
		}
	}
	s := report.Summary
	c.require(c.dead || s.Add+s.Change+s.Destroy <= written, 13, "the summary is %+v, and only %d resources were written", s, written)
	// A pass that was repeated reports only its last attempt.
	c.require(c.dead || c.attempts > len(c.brokers) || s.Add+s.Change+s.Destroy == written, 13, "the summary is %+v, and %d resources were written", s, written)
}
