package record

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/resource"
)

// Git is the part of the repository that the record and the reviews use.
type Git interface {
	Files(commit string) ([]gitsource.File, error)
	Read(fileID string, limit int64) ([]byte, error)
	Commit(id string) (gitsource.Commit, error)
	Write(draft gitsource.Draft) (string, error)
	Push(ctx context.Context, branch, from, to string) error
}

// Store reads and writes one cluster's record on its branch.
type Store struct {
	Git    Git
	Branch string

	last Record
}

// Load returns the record at the branch's tip, which is "" if there is no branch.
func (s *Store) Load(tip string) (*Record, error) {
	if tip == "" {
		return &Record{Header: Header{Version: firstFormat}, saved: Header{Version: firstFormat}}, nil
	}
	if s.last.tip != tip || len(s.last.Damage) > 0 {
		read, err := s.read(tip)
		if err != nil {
			return nil, fmt.Errorf("the record on branch %s cannot be read: %w", s.Branch, err)
		}
		s.last = *read
	}
	r := s.last
	r.Remembered = r.clone()
	return &r, nil
}

func (s *Store) read(tip string) (*Record, error) {
	files, err := s.Git.Files(tip)
	if err != nil {
		return nil, err
	}
	r := &Record{tip: tip, originals: map[string]*original{}}
	data, err := s.readFile(files, headerFile)
	if err != nil {
		return nil, err
	}
	if err := r.decodeHeader(data); err != nil {
		return nil, err
	}
	if data, err = s.readFile(files, rememberedFile); err != nil {
		return nil, err
	}
	r.decodeRemembered(data)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n := range r.shards {
		if _, found := FindFile(files, shardFile(n)); !found {
			continue
		}
		group.Go(func() error {
			data, err := s.readFile(files, shardFile(n))
			r.shards[n] = decodeShard(n, data)
			return err
		})
	}
	err = group.Wait()
	for n, s := range r.shards {
		if s.dirty {
			r.Damage = append(r.Damage, shardFile(n))
		}
	}
	return r, err
}

// FindFile looks a path up in a commit's files.
func FindFile(files []gitsource.File, path string) (gitsource.File, bool) {
	i, found := slices.BinarySearchFunc(files, path, func(f gitsource.File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return gitsource.File{}, false
	}
	return files[i], true
}

// readFile returns nil for a file that is not there.
func (s *Store) readFile(files []gitsource.File, path string) ([]byte, error) {
	file, found := FindFile(files, path)
	if !found || file.Link {
		return nil, nil
	}
	return s.Git.Read(file.ID, fileLimit)
}

// Save commits what has changed and pushes it, unless the branch has moved
// since the record was read: then the error is gitsource.ErrMoved.
func (s *Store) Save(ctx context.Context, r *Record, subject string, now time.Time) error {
	files, err := changedFiles(r)
	if err != nil {
		return err
	}
	commit, err := s.Git.Write(gitsource.Draft{Parent: r.tip, Message: message(subject, r.events), Time: now, Files: files})
	if err != nil {
		return err
	}
	if err := s.Git.Push(ctx, s.Branch, r.tip, commit); err != nil {
		return err
	}
	r.tip, r.saved, r.savedRemembered, r.events, r.Damage = commit, r.Header, r.clone(), nil, nil
	for n := range r.shards {
		r.shards[n].dirty = false
	}
	// A leased record is about to change, and its copy would keep every intent in memory.
	s.last = Record{}
	if r.Lease == nil {
		s.last = *r
		s.last.Remembered = r.clone()
	}
	return nil
}

func changedFiles(r *Record) (map[string][]byte, error) {
	r.Version = r.format()
	header, errHeader := r.encodeFile(headerFile, r.Header)
	files := map[string][]byte{headerFile: header}
	if r.tip == "" {
		files[readmeFile] = []byte(readme)
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	add := func(path string, encode func() ([]byte, error)) {
		group.Go(func() error {
			data, err := encode()
			mu.Lock()
			defer mu.Unlock()
			files[path] = data
			return err
		})
	}
	add(eventsFile, func() ([]byte, error) { return encodeLines(r.events) })
	if r.rememberedChanged() {
		add(rememberedFile, func() ([]byte, error) { return r.encodeFile(rememberedFile, r.Remembered) })
	}
	for n, s := range r.shards {
		if s.dirty {
			add(shardFile(n), s.encode)
		}
	}
	return files, errors.Join(errHeader, group.Wait())
}

const eventsInMessage = 50

// message makes git log an audit trail on its own. The events file has it in full.
func message(subject string, events []Event) string {
	var text strings.Builder
	text.WriteString(subject + " [skip ci]\n")
	for i, event := range events[:min(len(events), eventsInMessage)] {
		if i == 0 {
			text.WriteString("\n")
		}
		line := string(event.What) + " " + event.String()
		for _, c := range event.Changes {
			field := resource.KindNamed(event.Kind).Field(c.Field)
			line += fmt.Sprintf(", %s %s -> %s", resource.ShortName(c.Field), field.Human(c.From), field.Human(c.To))
		}
		if event.Reason != "" {
			line += ", by " + event.By + ": " + event.Reason
		}
		text.WriteString(inert.Line(line) + "\n")
	}
	if more := len(events) - eventsInMessage; more > 0 {
		fmt.Fprintf(&text, "and %d more, in %s\n", more, eventsFile)
	}
	return text.String()
}

// Events yields those of one of the record's commits, the latest first.
func (s *Store) Events(commit gitsource.Commit) (iter.Seq[Event], error) {
	var data []byte
	files, err := s.Git.Files(commit.ID)
	if err == nil && commit.Ours { // a person's commit on the branch carries the last one's events along
		data, err = s.readFile(files, eventsFile)
	}
	return func(yield func(Event) bool) {
		for _, text := range slices.Backward(slices.Collect(bytes.Lines(data))) {
			var event Event
			if json.Unmarshal(text, &event) == nil && !yield(event) {
				return
			}
		}
	}, err
}

// Contents is the same for two of the record's commits that say the same of every resource.
func (s *Store) Contents(tip string) (ids []string, err error) {
	if tip == "" {
		return nil, nil
	}
	files, err := s.Git.Files(tip)
	for _, file := range files {
		if strings.HasPrefix(file.Path, shardFolder) {
			ids = append(ids, file.ID)
		}
	}
	return ids, err
}
