package removal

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
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file holds a deletion back while its definition may still be there.

// lastVersion is a commit that holds a last version, and what has changed since.
type lastVersion struct {
	catalog *manifest.Catalog
	// suspects holds the text of each changed file that may ask for a deletion.
	suspects map[string][]byte
}

// guard applies the guards to a resource whose last version, in that commit, asks to be deleted.
func (q *inquiry) guard(key resource.Key, commit string) (plan.Removal, error) {
	last, err := q.lastVersion(commit)
	if err != nil {
		return plan.Removal{}, err
	}
	now, errNow := q.Now.Places(key)
	before, errBefore := last.catalog.Places(key)
	for _, place := range now {
		// Another cluster's own definition of that name is not this one, moved.
		if !slices.ContainsFunc(before, func(old manifest.Place) bool {
			return old.File == place.File && len(old.Clusters) > 0 && slices.Equal(old.Clusters, place.Clusters)
		}) {
			return plan.Removal{Spared: place.File + " still defines it"}, nil
		}
	}
	removal, set := plan.Removal{Delete: true}, q.Now.For(q.Cluster)
	distrust, skipped := q.Verify(commit), set.SkippedMention(key.Name)
	switch unread := last.unreadCopy(key, now); {
	case len(set.Broken)+len(set.Invalid) > 0:
		removal.Hold = "It is not deleted while any file has an error, since its definition may be in there. Fix the errors."
	case skipped != "":
		removal.Hold = fmt.Sprintf("It is not deleted while %s may hold its definition in a document that is not read. Fix or remove that.", skipped)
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
	catalog, err := q.Source.Catalog(commit)
	if err != nil {
		return nil, err
	}
	last, now := &lastVersion{catalog: catalog, suspects: map[string][]byte{}}, q.Now.Tree()
	for _, file := range now.Files {
		if old, _ := record.FindFile(catalog.Tree().Files, file.Path); old.ID == file.ID || file.Link || strings.EqualFold(path.Ext(file.Path), ".md") {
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
