package sim

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile/resource"
)

var names = []string{"orders", "orders", "orders", "payments", "payments", "refunds", "_schemas", excluded, principal}

const brokenFile = "topics/broken.yaml"

func fileOf(name string) string { return "topics/" + strings.ReplaceAll(name, ":", "-") + ".yaml" }

func number(text string) int {
	n, _ := strconv.Atoi(text) // unset counts as zero
	return n
}

// person does one thing that people and time do.
func (w *world) person() {
	b, name := pick(w, w.brokers), pick(w, names)
	switch n := w.rng.IntN(100); {
	case w.chance(0.12):
		w.changeSettings(b)
	case w.chance(0.02) && name != principal:
		b.denied[name] = !b.denied[name]
		w.note("hand: writes to %s/%s denied: %v", b.name, name, b.denied[name])
	case w.chance(0.04):
		w.pauseOrResume(b, name)
	case w.chance(0.07):
		w.changeManyByHand(b)
	case w.chance(0.015):
		w.passTime()
	case w.chance(0.1):
		w.mergeStale()
	case n < 22:
		w.editDefinition(name)
	case n < 26:
		w.commit("remove "+name, map[string][]byte{fileOf(name): nil})
	case n < 29:
		w.rewriteHistory()
	case n < 32:
		w.breakOrMend(name)
	case n < 56:
		w.changeByHand(b, name)
	case n < 64 && name == principal:
		w.changeGrantByHand(b)
	case n < 60:
		w.note("hand: delete %s/%s", b.name, name)
		b.edit(name)
		delete(b.topics, name)
		w.touchedByHand(b, name, resource.Exists, resource.Absent)
	case n < 64:
		w.createByHand(b, name)
	case n < 88:
		w.review()
	case n < 93:
		w.finishMoves()
	case n < 97:
		jump := pick(w, []time.Duration{-time.Hour, -time.Minute, time.Minute, time.Minute, 2 * time.Hour})
		if jump > 0 {
			w.aheadAt = w.idleMoments
		} else if w.aheadAt == w.idleMoments && !w.quiescent() {
			return // no lease can notice a clock that goes forward and back within one pause
		}
		w.count("clock jump")
		w.note("clock: %v", jump)
		w.now = w.now.Add(jump)
	case w.mayDamageRecord:
		w.damageRecord(b)
	}
}

// value returns a fresh value, so that each can be traced to whoever chose it.
func (w *world) value(field string) string {
	w.serial++
	switch field {
	case resource.Partitions:
		return fmt.Sprint(1 + w.rng.IntN(6))
	case resource.ReplicationFactor:
		return fmt.Sprint(1 + w.rng.IntN(3))
	case clamped:
		return fmt.Sprint(w.rng.IntN(2)*ceiling + w.serial)
	}
	return fmt.Sprint((1+w.rng.IntN(14))*86400000 + w.serial)
}

var fields = []string{retention, retention, retention, segment, clamped, ignored, resource.Partitions, resource.ReplicationFactor}

func (w *world) commit(message string, files map[string][]byte) {
	id := w.repo.write(gitsource.Draft{Parent: w.repo.tips[tracked], Message: message, Files: files}, false)
	w.note("git: %s %s", id, message)
	w.advance(id, false)
}

func (w *world) advance(commit string, byProposal bool) {
	w.noteCommit(w.repo.tips[tracked], commit, byProposal)
	w.repo.tips[tracked] = commit
}

func (w *world) commitDefinition(name string, doc map[string]any) {
	if config, ok := doc["config"].(map[string]any); ok && len(config) == 0 {
		delete(doc, "config")
	}
	data, err := yaml.Marshal(doc)
	if err != nil {
		panic(err)
	}
	w.commit(fmt.Sprint(doc), map[string][]byte{fileOf(name): data})
}

func (w *world) define(name string) {
	if name == principal {
		w.editPrincipal()
		return
	}
	doc := map[string]any{"kind": "Topic", "name": name, "config": map[string]any{"retention.ms": w.value(retention)}}
	if w.chance(0.5) {
		doc[resource.Partitions] = w.value(resource.Partitions)
	}
	if w.chance(0.3) {
		doc["onRemove"] = "delete"
	}
	w.commitDefinition(name, doc)
}

func (w *world) editDefinition(name string) {
	var doc map[string]any
	if yaml.Unmarshal(w.repo.file(w.repo.tips[tracked], fileOf(name)), &doc) != nil || doc == nil || name == principal {
		w.define(name)
		return
	}
	field := pick(w, fields)
	holder, key := doc, resource.ShortName(field)
	if key != field {
		if holder, _ = doc["config"].(map[string]any); holder == nil {
			holder = map[string]any{}
			doc["config"] = holder
		}
	}
	switch t, n := pick(w, w.brokers).topics[name], w.rng.IntN(20); {
	case n < 5:
		setting := pick(w, [][]any{
			{"onDrift", "propose", "revert", "ignore"}, {"onRemove", "delete", "delete", "keep"}, {"adopt", true, true, false}, {"managed", true, false},
		})
		doc[setting[0].(string)] = pick(w, setting[1:])
	case n < 7:
		delete(holder, key)
	case n < 9 && t != nil && t.fields[field] != "":
		holder[key] = t.fields[field]
	case n < 13 && field == segment:
		holder[key] = tooSmall
	default:
		holder[key] = w.value(field)
	}
	w.commitDefinition(name, doc)
}

func (w *world) rewriteHistory() {
	line := w.repo.line(w.repo.tips[tracked])
	earlier := line[min(len(line)-1, 1+w.rng.IntN(3))]
	if w.chance(0.5) {
		w.commit("revert to "+earlier, w.repo.changes(line[0], earlier))
		return
	}
	w.count("force-push")
	w.note("git: force-push to %s", earlier)
	w.rewritten = true
	w.advance(earlier, false)
}

func (w *world) breakOrMend(name string) {
	if w.repo.file(w.repo.tips[tracked], brokenFile) != nil {
		w.commit("mend", map[string][]byte{brokenFile: nil})
		return
	}
	path := pick(w, []string{brokenFile, fileOf(name)})
	text := pick(w, []string{"config: [\n", "kind: Topc\nname: other\npartitions: 1\n"})
	w.everBroken[name] = w.everBroken[name] || path != brokenFile
	w.commit("break "+path, map[string][]byte{path: []byte(text)})
}

func (w *world) changeByHand(b *broker, name string) {
	if name == principal {
		w.changeGrantByHand(b)
		return
	}
	field := pick(w, fields)
	t, v := b.topics[name], resource.Of(w.value(field))
	def := w.definitions(w.repo.tips[tracked], b).Definitions[keyOf(name)]
	switch n := w.rng.IntN(10); {
	case t == nil, t.moving && resource.ShortName(field) == field:
		return
	case field == resource.Partitions:
		v = resource.Of(fmt.Sprint(number(t.fields[field]) + 1))
	case field == resource.ReplicationFactor:
	case n < 1:
		v = resource.Value{}
	case n < 3 && def != nil && def.Fields[field] != tooSmall:
		v = def.Fields.Get(field)
	}
	w.note("hand: %s/%s %s=%v", b.name, name, field, v)
	t = b.edit(name)
	t.fields.Put(field, v)
	t.ours[field], t.moving = false, t.moving || field == resource.ReplicationFactor
	w.touchedByHand(b, name, field, v)
}

func (w *world) createByHand(b *broker, name string) {
	if name == principal {
		w.changeGrantByHand(b)
		return
	}
	t := w.newTopic(b, name)
	for _, field := range []string{retention, segment} {
		if w.chance(0.5) {
			t.fields[field] = w.value(field)
		}
	}
	w.note("hand: create %s/%s %s %v", b.name, name, t.id, t.fields)
	for _, field := range fields {
		w.touchedByHand(b, name, field, t.fields.Get(field))
	}
}

func (w *world) finishMoves() {
	w.note("time: moves finish")
	for _, b := range w.brokers {
		b.landLateWrites()
		for name, t := range b.topics {
			if t.moving {
				b.edit(name).moving = false
			}
		}
	}
}

// review acts on one of topicsync's branches as a reviewer would.
func (w *world) review() {
	branches := slices.DeleteFunc(sorted(w.repo.tips), func(b string) bool { return b == tracked || strings.Contains(b, "/state/") })
	if len(branches) == 0 {
		return
	}
	branch, pr := pick(w, branches), &pull{}
	if w.forge != nil {
		if pr = w.forge.openFrom(branch); pr == nil {
			w.revisit(branch)
			return
		}
	}
	switch n := w.rng.IntN(20); {
	case n < 3 && isShared(branch):
		w.dropFromShared(branch)
	case n < 9:
		w.merge(branch, pr)
	case n < 17:
		if w.count("close"); isShared(branch) {
			w.count("shared close")
		}
		w.note("review: close %s", branch)
		pr.State, pr.labelled = forge.Rejected, w.chance(0.3)
		w.closedByPerson(branch, w.repo.tips[branch], pr.labelled)
		if w.forge == nil || w.chance(0.3) {
			w.moveBranch(branch, "")
		}
	case n < 18 && w.forge != nil:
		w.note("review: a bot closes %s", branch)
		pr.State = forge.Dismissed
	case n < 19 && w.forge != nil:
		w.note("review: delete %s", branch)
		w.moveBranch(branch, "")
	default:
		w.note("review: push to %s", branch)
		w.serial++
		w.moveBranch(branch, w.repo.write(gitsource.Draft{Parent: w.repo.tips[branch], Files: map[string][]byte{fmt.Sprint("remark", w.serial): []byte("Why?\n")}}, false))
	}
}

// revisit labels or reopens a branch's last pull request.
func (w *world) revisit(branch string) {
	for _, pr := range slices.Backward(w.forge.pulls) {
		if pr.Branch != branch {
			continue
		}
		if pr.State == forge.Rejected && w.chance(0.6) {
			w.note("review: label #%d", pr.Number)
			pr.labelled = true
			w.closedByPerson(branch, pr.Head, true)
		} else if pr.State != forge.Merged && pr.Head == w.repo.tips[branch] && w.quiescent() {
			w.note("review: reopen #%d", pr.Number)
			pr.State, pr.reopened = forge.Open, true
		}
		return
	}
}

func (w *world) quiescent() bool {
	return !slices.ContainsFunc(w.controllers, func(c *controller) bool { return c.busy })
}

// merge merges or squashes a branch, unless the tracked branch has changed the same files.
func (w *world) merge(branch string, pr *pull) {
	head, tip := w.repo.tips[tracked], w.repo.tips[branch]
	line := w.repo.line(tip)
	first := slices.IndexFunc(line, func(id string) bool { return w.repo.commits[id].Ours })
	ours, base := line[first], line[first+1]
	files := w.repo.changes(base, tip)
	if !w.mergesCleanly(head, base, files) || w.merged[tip] {
		return
	}
	w.merged[tip], w.merged[ours] = true, true
	parents := []string{tip}[:w.rng.IntN(2)]
	if !slices.Contains(w.repo.line(head), base) {
		parents = nil // a true merge would also bring back what a force-push took away
	}
	id := w.repo.write(gitsource.Draft{Parent: head, Message: w.repo.commits[ours].Message, Files: files}, false, parents...)
	if w.count("merge"); isShared(branch) {
		w.count("shared merge")
	}
	w.claimDiscovered(base, tip)
	w.note("review: merge %s %s as %s", branch, tip, id)
	// A branch that a person has pushed to is their own once its review has ended, as a bare discovery's may have.
	theirs := !w.repo.commits[tip].Ours && (pr.reopened || w.forge == nil && strings.Contains(branch, "/discover/"))
	// After a force-push nothing says which commits are new, so an overtaken discovery cannot be known for one.
	theirs = theirs || w.rewritten && strings.Contains(branch, "/discover/")
	w.advance(id, !strings.Contains(branch, "/reverted/") && !theirs)
	if pr.State = forge.Merged; w.chance(0.5) {
		w.moveBranch(branch, "")
	}
	if head == base && tip == ours {
		w.checkMergeSettles(branch, tip, files)
	}
}

func (w *world) mergesCleanly(head, base string, files map[string][]byte) bool {
	return !slices.ContainsFunc(sorted(files), func(path string) bool { return !bytes.Equal(w.repo.file(head, path), w.repo.file(base, path)) })
}

func (w *world) damageRecord(b *broker) {
	branch := stateBranch(b)
	tip := w.repo.tips[branch]
	if tip == "" {
		return
	}
	w.count("damaged record")
	w.damage[b.name]++
	switch w.rng.IntN(3) {
	case 0:
		w.note("record: %s lost", b.name)
		w.moveBranch(branch, "")
	case 1:
		old := pick(w, w.repo.line(tip))
		w.note("record: %s back to %s", b.name, old)
		w.moveBranch(branch, old)
	default:
		path := pick(w, sorted(w.repo.commits[tip].tree))
		data := w.repo.file(tip, path)
		w.note("record: %s %s cut short", b.name, path)
		w.moveBranch(branch, w.repo.write(gitsource.Draft{Parent: tip, Files: map[string][]byte{path: data[:len(data)/2]}}, false))
	}
}

func stateBranch(b *broker) string { return prefix + "/state/" + b.name }
