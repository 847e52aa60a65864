package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file asks Git's history whether a removed definition is to be deleted.
// The record has no say in that: only a commit can ask for a deletion.

// historyDepth bounds the search for a definition's last version. One that is not found is released.
const historyDepth = 1000

// version is what one commit says of a definition.
type version int

const (
	undefined version = iota
	keeps
	deletes
	// unclear is a definition with an error, or one that is not for this cluster.
	unclear
)

// inquiry is a search of history for some removed definitions.
type inquiry struct {
	*pass
	keys     []resource.Key
	versions map[string]map[resource.Key]version // by commit
	lasts    map[string]*lastVersion             // by commit
}

// lastVersion is a commit that holds a last version, and what has changed since.
type lastVersion struct {
	catalog *manifest.Catalog
	// suspects holds the text of each changed file that may ask for a deletion.
	suspects map[string][]byte
}

// consultHistory adds to the removals each that the history of a commit asks to delete.
func (p *pass) consultHistory(head string, keys []resource.Key) error {
	q := &inquiry{pass: p, keys: keys, versions: map[string]map[resource.Key]version{}, lasts: map[string]*lastVersion{}}
	for i := 0; i < len(keys) && head != ""; i++ {
		removal, err := q.removal(head, keys[i])
		if err != nil {
			return err
		}
		if !p.removals[keys[i]].Delete {
			p.removals[keys[i]] = removal
		}
	}
	return nil
}

func (q *inquiry) removal(head string, key resource.Key) (plan.Removal, error) {
	found, err := q.lastCommits(head, key)
	switch {
	case err != nil:
		return plan.Removal{}, err
	case len(found[unclear]) > 0:
		return plan.Removal{Spared: "its last version had an error, or was not for this cluster"}, nil
	case len(found[deletes]) == 0:
		return plan.Removal{}, nil
	}
	// Where merged branches disagree, the one that changed its mind has the last word.
	commit := found[deletes][0]
	for _, other := range found[keeps] {
		base, err := lineage.CommonAncestor(q.cfg.Git, commit, other)
		if err != nil {
			return plan.Removal{}, err
		}
		if v, err := q.versionAt(base, key); v != keeps {
			return plan.Removal{Spared: "another merged version of it says onRemove: keep"}, err
		}
	}
	return q.guard(key, commit)
}

// lastCommits walks back along every parent to the first commit that has the definition.
func (q *inquiry) lastCommits(head string, key resource.Key) (map[version][]string, error) {
	found, seen := map[version][]string{}, map[string]bool{}
	for queue, n := []string{head}, 0; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		if seen[id], n = true, n+1; n > historyDepth {
			return nil, nil
		}
		v, err := q.versionAt(id, key)
		if err != nil {
			return nil, err
		}
		if v == undefined {
			commit, err := q.cfg.Git.Commit(id)
			if err != nil {
				return nil, err
			}
			queue = append(queue, commit.Parents...)
			continue
		}
		if found[v] = append(found[v], id); len(queue) > 1 {
			// What is behind a version is older than it, by whichever way it is reached.
			behind, err := lineage.Ancestors(q.cfg.Git, id, nil)
			if err != nil {
				return nil, err
			}
			for older := range behind {
				seen[older] = true
			}
		}
	}
	return found, nil
}

func (q *inquiry) versionAt(commit string, key resource.Key) (version, error) {
	if q.versions[commit] == nil {
		catalog, err := q.source.load(commit)
		if err != nil {
			return undefined, err
		}
		versions := map[resource.Key]version{}
		for _, key := range q.keys {
			if versions[key], err = q.versionIn(catalog, key); err != nil {
				return undefined, err
			}
		}
		q.versions[commit] = versions
	}
	return q.versions[commit][key], nil
}

func (q *inquiry) versionIn(catalog *manifest.Catalog, key resource.Key) (version, error) {
	set := catalog.For(q.Name)
	_, invalid := set.Invalid[key]
	switch def := set.Definitions[key]; {
	case def != nil && def.DeleteOnRemove && !def.Unmanaged:
		return deletes, nil
	case def != nil:
		return keeps, nil
	case invalid || set.BrokenMention(asWritten(key)) != "":
		return unclear, nil
	}
	places, err := catalog.Places(key)
	recorded := q.record.Get(key).Entry.File
	if slices.ContainsFunc(places, func(place manifest.Place) bool { return place.File == recorded || len(place.Clusters) == 0 }) {
		return unclear, err
	}
	return undefined, err
}

// guard applies the guards to a resource whose last version, in that commit, asks to be deleted.
func (q *inquiry) guard(key resource.Key, commit string) (plan.Removal, error) {
	last, err := q.lastVersion(commit)
	if err != nil {
		return plan.Removal{}, err
	}
	now, errNow := q.catalog.Places(key)
	before, errBefore := last.catalog.Places(key)
	for _, place := range now {
		// Another cluster's own definition of that name is not this one, moved.
		if !slices.ContainsFunc(before, func(old manifest.Place) bool {
			return old.File == place.File && len(old.Clusters) > 0 && slices.Equal(old.Clusters, place.Clusters)
		}) {
			return plan.Removal{Spared: place.File + " still defines it"}, nil
		}
	}
	removal := plan.Removal{Delete: true}
	distrust, skipped := q.cfg.Verify(commit), q.set.SkippedMention(key.Name)
	switch unread := last.unreadCopy(key, now); {
	case len(q.set.Broken)+len(q.set.Invalid) > 0:
		removal.Hold = "It is not deleted while any file has an error, since its definition may be in there. Fix the errors."
	case skipped != "":
		removal.Hold = fmt.Sprintf("It is not deleted while %s has a document of that name which is not a definition. Fix or remove that document.", skipped)
	case unread != "":
		removal.Hold = fmt.Sprintf("It is not deleted while %s seems to hold its definition, in a form or place that is not read. Fix or remove that file.", unread)
	case distrust != nil:
		removal.Hold = fmt.Sprintf("It is not deleted, since the commit that says onRemove: delete is not trusted: %v", distrust)
	}
	return removal, errors.Join(errNow, errBefore)
}

var (
	asksToDelete = regexp.MustCompile(`(?i)on-?remove|CleanUpAfterDeletion`)
	commentLine  = regexp.MustCompile(`(?m)^\s*#.*$`)
	lfsPointer   = []byte("version https://git-lfs")
)

func (q *inquiry) lastVersion(commit string) (*lastVersion, error) {
	if last := q.lasts[commit]; last != nil {
		return last, nil
	}
	catalog, errCatalog := q.source.load(commit)
	before, errFiles := q.cfg.Git.Files(commit)
	if err := errors.Join(errCatalog, errFiles); err != nil {
		return nil, err
	}
	last, now := &lastVersion{catalog: catalog, suspects: map[string][]byte{}}, q.catalog.Tree()
	for _, file := range now.Files {
		if old, _ := record.FindFile(before, file.Path); old.ID == file.ID || file.Link || strings.EqualFold(path.Ext(file.Path), ".md") {
			continue
		}
		data, err := now.Read(file.ID, 4<<20)
		if err != nil && !errors.Is(err, gitsource.ErrTooLarge) {
			return nil, err
		}
		if text, err := manifest.DecodeText(data); err == nil && (asksToDelete.Match(text) || bytes.HasPrefix(text, lfsPointer)) {
			last.suspects[file.Path] = commentLine.ReplaceAll(text, nil)
		}
	}
	q.lasts[commit] = last
	return last, nil
}

// unreadCopy names a file that has changed since the last version and may still
// be the definition: mistyped, renamed, or moved with an error.
func (l *lastVersion) unreadCopy(key resource.Key, defined []manifest.Place) (first string) {
	if len(l.suspects) == 0 {
		return ""
	}
	before, _ := l.catalog.Places(key) // guard has met any error already
	at := func(places []manifest.Place, file string) bool {
		return slices.ContainsFunc(places, func(place manifest.Place) bool { return place.File == file })
	}
	named := regexp.MustCompile(`(?im)name["']?\s*[:=]?\s*["']?` + regexp.QuoteMeta(key.Name) + `($|[^\w./-])`)
	for file, text := range l.suspects {
		holds := named.Match(text) || bytes.HasPrefix(text, lfsPointer) && at(before, file)
		if holds && !at(defined, file) && (first == "" || file < first) {
			first = file
		}
	}
	return first
}
