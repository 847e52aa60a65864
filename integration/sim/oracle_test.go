package sim

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// oracle is what really happened, kept apart from the record so that it can judge it.
type oracle struct {
	clusters []manifest.Cluster
	loader   *manifest.Loader
	catalogs map[string]*manifest.Catalog
	parsed   map[string][]stored
	// byProposal holds, for each tracked commit, the fields whose value a merged proposal brought.
	byProposal map[string]map[place]bool
	// everInGit and everByHand hold each value that a field has had there.
	everInGit, everByHand map[fact]bool
	// claimed holds the topics that a controller has had good reason to call its own.
	claimed map[place]bool
	// discovered holds those that a merged discovery has defined.
	discovered map[place]bool
	// closes holds what people have closed, and shownAt each topic that a proposal's commit was made from.
	closes      []*closure
	shownAt     map[string]map[string]*topic
	pauses      []pause
	merged      map[string]bool
	droppedFrom map[string]string
	// stale holds each value that a stale proposal's merge brought, and whether the commits say so.
	stale map[fact]bool
	// everBroken holds the topics whose own file has had an error.
	everBroken map[string]bool
	// damage counts the times that each cluster's record was lost, rolled back or cut short.
	damage    map[string]int
	rewritten bool
	writes    int
}

// closure is a person's close of a branch as it then was.
type closure struct {
	branch, head string
	labelled     bool
}

// place is a topic on a cluster, or one of its fields.
type place struct{ cluster, topic, field string }

type fact struct {
	place
	value resource.Value
}

// view is what one controller has been told during one command.
type view struct {
	readOnly, limited                             bool
	forgeCalls, brokerCalls, quickReads, attempts int
	restoring                                     []string
	jumpsAtStart                                  int
	lastFetch                                     map[string]string
	damageAtStart                                 map[string]int
	// passes holds the branches as each cluster's pass fetched them.
	passes map[string]map[string]string
	seen   map[place]*topic
	// received holds the topics for which a broker has taken a request in this command.
	received map[place]bool
}

func newOracle(clusters []manifest.Cluster) oracle {
	return oracle{
		clusters: clusters, loader: &manifest.Loader{}, catalogs: map[string]*manifest.Catalog{}, byProposal: map[string]map[place]bool{},
		everInGit: map[fact]bool{}, everByHand: map[fact]bool{}, claimed: map[place]bool{}, discovered: map[place]bool{},
		stale: map[fact]bool{}, everBroken: map[string]bool{},
		parsed: map[string][]stored{}, shownAt: map[string]map[string]*topic{}, merged: map[string]bool{}, droppedFrom: map[string]string{}, damage: map[string]int{},
	}
}

func (w *world) definitions(commit string, b *broker) *manifest.Set {
	if w.catalogs[commit] == nil {
		files, _ := w.repo.Files(commit)
		catalog, err := w.loader.Load(manifest.Tree{Files: files, Read: w.repo.Read}, w.clusters)
		if err != nil {
			panic(err)
		}
		w.catalogs[commit] = catalog
	}
	return w.catalogs[commit].For(b.name)
}

func gitValue(set *manifest.Set, name, field string) resource.Value {
	def := set.Definitions[keyOf(name)]
	switch {
	case field == resource.Exists && def == nil:
		return resource.Absent
	case field == resource.Exists:
		return resource.Present
	case def == nil:
		return resource.Value{}
	}
	return def.Fields.Get(field)
}

func (w *world) noteCommit(before, after string, byProposal bool) {
	marks := map[place]bool{}
	if w.byProposal[after] == nil { // a force-push is a person's doing, whatever it goes back to
		maps.Copy(marks, w.byProposal[before])
	}
	for _, b := range w.brokers {
		old, set := w.definitions(before, b), w.definitions(after, b)
		for _, name := range names {
			// Whoever brings a definition back has chosen what it leaves out, too.
			anew := old.Definitions[keyOf(name)] == nil && !byProposal
			for _, field := range slices.Concat([]string{resource.Exists}, fields, grants) {
				at, v := place{b.name, name, field}, gitValue(set, name, field)
				if w.everInGit[fact{at, v}] = true; v != gitValue(old, name, field) || anew && set.Definitions[keyOf(name)] != nil {
					marks[at] = byProposal
					// A person who edits a discovered definition has asked for the topic too.
					whole := place{b.name, name, resource.Exists}
					marks[whole] = marks[whole] && byProposal
				}
			}
			if def := set.Definitions[keyOf(name)]; def != nil {
				at := place{cluster: b.name, topic: name}
				w.claimed[at] = w.claimed[at] || marks[place{b.name, name, resource.Exists}] && !def.Unmanaged
			}
		}
	}
	w.byProposal[after] = marks
}

// claimDiscovered notes the topics that a merged branch defines, even if a duplicate makes them invalid for now.
func (w *world) claimDiscovered(base, tip string) {
	for _, b := range w.brokers {
		for key, def := range w.definitions(tip, b).Definitions {
			if w.definitions(base, b).Definitions[key] == nil && !def.Unmanaged {
				at := place{cluster: b.name, topic: key.Name}
				w.claimed[at], w.discovered[at] = true, true
			}
		}
	}
}

func (w *world) touchedByHand(b *broker, name, field string, v resource.Value) {
	w.everByHand[fact{place{b.name, name, field}, v}] = true
}

func (w *world) closedByPerson(branch, head string, labelled bool) {
	w.closes = append(w.closes, &closure{branch, head, labelled})
}

func (w *world) damaged(b *broker) bool { return w.damage[b.name] > 0 }

func isShared(branch string) bool { return strings.Contains(branch, "/many-") }

// proposalFor returns what one of our commits on a drift branch is about.
func (w *world) proposalFor(branch, commit string) (b *broker, about []string) {
	for _, b := range w.brokers {
		for _, name := range slices.Compact(slices.Clone(names)) {
			alone := strings.Contains(branch, "/drift/"+b.name+"/"+strings.NewReplacer(" _", "-", " ", "-", ":", "-").Replace(strings.ToLower(keyOf(name).String()))+"-")
			if alone || commit != "" && strings.Contains(branch, "/drift/"+b.name+"/many-") && w.redefines(commit, b, name) {
				about = append(about, name)
			}
		}
		if len(about) > 0 {
			return b, about
		}
	}
	return nil, nil
}

func (w *world) redefines(commit string, b *broker, name string) bool {
	before, after := w.definitions(w.repo.commits[commit].Parents[0], b), w.definitions(commit, b)
	return slices.ContainsFunc(append([]string{resource.Exists}, fields...), func(field string) bool { return gitValue(before, name, field) != gitValue(after, name, field) })
}

// closeOf reports whether a person has closed a proposal that was made while the field had that value, and with the label.
func (w *world) closeOf(at place, value resource.Value) (closed, labelled bool) {
	for _, c := range w.closes {
		line := w.repo.line(c.head)
		ours := line[slices.IndexFunc(line, func(id string) bool { return w.repo.commits[id].Ours })]
		if b, about := w.proposalFor(c.branch, ours); b != nil && b.name == at.cluster && slices.Contains(about, at.topic) && w.shownAt[ours][at.topic].value(at.field) == value {
			closed, labelled = true, labelled || c.labelled
		}
	}
	return closed, labelled
}

func (c *controller) beginPass(b *broker) {
	if c.attempts++; c.passes == nil {
		c.passes, c.seen = map[string]map[string]string{}, map[place]*topic{}
	}
	// A later cluster's pass works from the same fetch as the first, whatever has been fetched since.
	if _, again := c.passes[b.name]; again || len(c.passes) == 0 {
		c.passes = map[string]map[string]string{"": c.lastFetch}
	}
	c.passes[b.name] = c.passes[""]
	maps.DeleteFunc(c.seen, func(at place, _ *topic) bool { return at.cluster == b.name })
}

func (c *controller) head(b *broker) string { return c.passes[b.name][tracked] }

func (c *controller) sawCarefully(b *broker, name string, t *topic) {
	at := place{cluster: b.name, topic: name}
	c.seen[at] = t
	def := c.definitions(c.head(b), b).Definitions[keyOf(name)]
	if def == nil || def.Unmanaged {
		return
	}
	// To commit just what discovery offers is as good as merging it.
	offered := len(c.recorded(c.passes[b.name][stateBranch(b)], name).Found.Offered) > 0
	optedIn := offered || def.Adopt != nil && *def.Adopt
	matches := true
	for field, text := range def.Fields {
		live := t.live()
		matches = matches && (t == nil || field == ignored || live.Frozen[field] == "" && live.InEffect(field) == resource.Of(text))
	}
	if optedIn || !strings.HasPrefix(name, "_") && (matches || def.Adopt == nil && c.settings.Adopt) {
		c.claimed[at] = true
	}
}

// stored is a line of the record, read as any other program would read it.
type stored struct {
	Name, ID, File, Standing string
	Declared                 resource.Fields
	Echoed                   resource.Values
	Drift                    json.RawMessage
	Offered                  map[string]json.RawMessage
	Found                    struct{ Offered []string }
	Intent                   map[string]struct {
		From  resource.Value
		To    []resource.Value
		Cause string
	}
	// For the history's lines.
	Event  string
	Fields []struct {
		Field string
		To    resource.Value
	}
}

func (w *world) lines(commit, folder string) (all []stored) {
	for _, path := range sorted(w.repo.commits[commit].tree) {
		if !strings.HasPrefix(path, folder) {
			continue
		}
		id := w.repo.commits[commit].tree[path]
		if w.parsed[id] == nil {
			w.parsed[id] = parseLines(w.repo.blobs[id])
		}
		all = append(all, w.parsed[id]...)
	}
	return all
}

func parseLines(data []byte) (all []stored) {
	for text := range bytes.Lines(data) {
		var line stored
		if json.Unmarshal(text, &line) == nil {
			all = append(all, line)
		}
	}
	return all
}

func (w *world) recorded(commit, name string) stored {
	for _, line := range w.lines(commit, "resources/") {
		if line.Name == name {
			return line
		}
	}
	return stored{}
}
