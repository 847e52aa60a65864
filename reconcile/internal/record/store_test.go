package record

import (
	"bytes"
	"context"
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// branch is a branch of one commit, whose files are their own IDs.
type branch map[string][]byte

func (b branch) Files(string) (files []gitsource.File, err error) {
	for _, path := range slices.Sorted(maps.Keys(b)) {
		files = append(files, gitsource.File{Path: path, ID: path})
	}
	return files, nil
}

func (b branch) Read(id string, _ int64) ([]byte, error)            { return b[id], nil }
func (b branch) Push(context.Context, string, string, string) error { return nil }

func (b branch) Commit(id string) (gitsource.Commit, error) {
	return gitsource.Commit{ID: id, Ours: true}, nil
}

func (b branch) Write(draft gitsource.Draft) (string, error) {
	maps.Copy(b, draft.Files)
	maps.DeleteFunc(b, func(_ string, data []byte) bool { return data == nil })
	return "saved", nil
}

func topic(name string) resource.Key { return resource.Key{Kind: "Topic", Name: name} }

// formatOne is what testdata/format-1 holds: every key of that format. Neither may change.
func formatOne() (Header, map[resource.Key]Item, []Event) {
	const retention = "config.retention.ms"
	at := time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)
	week, month := resource.Of("604800000"), resource.Of("2592000000")
	declared := resource.Fields{retention: week.Text, "partitions": "6"}
	header := Header{
		Version: 1, ClusterID: "cluster-1", Commit: "c0ffee", Changed: at, Lease: &Lease{Holder: "holder-1", Expires: at.Add(time.Minute)},
		Discovery: &Review{Branch: "topicsync/discover/prod", State: Open, Since: at, Pending: true},
	}
	items := map[resource.Key]Item{
		topic("orders"): {Entry: &plan.Entry{ID: "id-1", File: "orders.yaml", Declared: declared, Echoed: declared}},
		topic("payments"): {
			Entry: &plan.Entry{
				ID: "id-2", Successor: "id-3", File: "payments.yaml", Ignored: []string{"config.segment.*"}, Unadopted: []string{"partitions"},
				Kept:     map[string]string{retention: "document"},
				Declared: resource.Fields{retention: week.Text, "config.vendor.key": "1"},
				Echoed:   resource.Fields{retention: week.Text, "config.cleanup.policy": "compact"},
				Restores: map[string][]time.Time{retention: {at}}, Drift: map[string]plan.Sighting{retention: {Value: month, Since: at}},
				Undone: resource.Values{"config.flush.ms": {}}, Offered: map[string][]resource.Value{retention: {month, {}}},
				Merged: resource.Values{"partitions": resource.Of("8")}, Rejected: resource.Values{retention: month}, Confirmed: true,
			},
			Proposal: &Review{
				Branch: "topicsync/drift/prod/topic-payments-93e195f5", State: Rejected, Since: at, Head: "beef", Base: "c0ffee",
				Shown: resource.Values{retention: month}, File: "payments.yaml", FileID: "f11e",
				Number: 12, URL: "https://git.example.com/acme/topics/pulls/12", EndedBy: "reviewer", Told: "0123456789abcdef",
			},
			Reverted: &Review{Branch: "topicsync/reverted/prod/topic-payments-93e195f5", State: Withdrawing, Since: at, Note: true},
		},
		topic("refunds"): {Entry: &plan.Entry{
			File: "refunds.yaml", Standing: plan.Creating, Memo: "memo",
			Intent: map[string]plan.Intended{
				resource.Exists: {From: resource.Absent, To: []resource.Value{resource.Present}, Cause: plan.ByCommit},
				retention:       {To: []resource.Value{month, week}, Cause: plan.ByRevert, Undeclared: true, Abandoned: "it failed"},
			},
			Refusal: &plan.Refusal{Set: resource.Values{retention: month}, Reason: "too long", Git: declared, Final: true},
		}},
		topic("_schemas"): {Entry: &plan.Entry{ID: "id-4", File: "schemas.yaml", Standing: plan.Followed}},
		topic("scans"):    {Found: &Found{Since: at, Shown: "aa", Offered: []string{"aa", "bb"}}},
		topic("legacy"):   {Left: true},
	}
	events := []Event{{
		Key: topic("orders"), Event: plan.Event{What: "restore", Cause: plan.ByRejection, Changes: []plan.Change{{Field: retention, From: month, To: week}}},
		File: "orders.yaml", Commit: "c0ffee", After: "decade", Review: "https://git.example.com/acme/topics/pulls/11", Reviewer: "reviewer",
	}}
	return header, items, events
}

func fixture(t *testing.T) branch {
	t.Helper()
	files, dir := branch{}, os.DirFS("testdata/format-1")
	err := fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(dir, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func requireFormatOne(t *testing.T, files branch) {
	t.Helper()
	header, items, events := formatOne()
	store := &Store{Git: files}
	r, err := store.Load("tip")
	if err != nil || r.Unsaved() || len(r.Damage) > 0 {
		t.Fatalf("opening it gave %v, %+v", err, r)
	}
	logged, err := store.Events(gitsource.Commit{ID: "tip", Ours: true})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(header, r.Header) + cmp.Diff(items, maps.Collect(iter.Seq2[resource.Key, Item](r.All()))) + cmp.Diff(events, slices.Collect(logged)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFormatOneOpensWhole(t *testing.T) { requireFormatOne(t, fixture(t)) }

func TestWhatIsSavedReadsBack(t *testing.T) {
	files := branch{}
	store := &Store{Git: files}
	r, _ := store.Load("")
	header, items, events := formatOne()
	r.Header = header
	for key, item := range items {
		r.Update(key, func(into *Item) { *into = item })
	}
	r.Log(events[0])
	if err := store.Save(t.Context(), r, "Save", header.Changed); err != nil {
		t.Fatal(err)
	}
	requireFormatOne(t, files)
}

func TestNewerFormatIsRefused(t *testing.T) {
	for _, header := range []string{`{"version": 3}`, `{"version": 2, "lease": "of another shape"}`} {
		_, err := (&Store{Git: branch{headerFile: []byte(header)}}).Load("tip")
		if err == nil || !strings.Contains(err.Error(), "Upgrade topicsync") {
			t.Errorf("%s gave %v, want it refused", header, err)
		}
	}
}

func TestDamageCostsOnlyItsLine(t *testing.T) {
	files, path := fixture(t), shardFile(shardOf(topic("orders")))
	files[path] = append([]byte("{\"kind\":\"Top\n"), files[path]...)
	r, err := (&Store{Git: files}).Load("tip")
	if err != nil || !slices.Equal(r.Damage, []string{path}) || r.Get(topic("orders")).Entry == nil || !r.Unsaved() {
		t.Errorf("got %v and damage %v, want orders kept and %s up for repair", err, r.Damage, path)
	}
}

func TestUnsavedChangesDoNotReachTheNextPass(t *testing.T) {
	store := &Store{Git: fixture(t)}
	first, _ := store.Load("tip")
	first.Amend(topic("orders"), func(e *plan.Entry) { e.Declared["partitions"] = "12" })
	if second, _ := store.Load("tip"); second.Get(topic("orders")).Entry.Declared["partitions"] != "6" || second.Unsaved() {
		t.Error("a pass that never saved has changed the next one's record")
	}
}

func FuzzShard(f *testing.F) {
	_, items, _ := formatOne()
	for key, item := range items {
		data, _ := (&shard{items: map[resource.Key]Item{key: item}}).encode()
		f.Add(uint8(shardOf(key)), data)
	}
	f.Add(uint8(shardOf(topic("orders"))), []byte(`{"kind":"Topic","name":"orders","id":""}`))
	f.Add(uint8(shardOf(topic("orders"))), []byte(`{"kind":"Topic","name":"orders","id":"1","new":{}}`+"\n"+`{"kind":"New"}`))
	f.Fuzz(func(t *testing.T, n uint8, data []byte) {
		read := decodeShard(int(n), data)
		again, err := read.encode()
		if err != nil {
			t.Skip("a time that JSON cannot hold")
		}
		if reread := decodeShard(int(n), again); reread.dirty || len(reread.items) != len(read.items) || len(reread.others) != len(read.others) {
			t.Errorf("what was read cannot be saved and read again:\n%s", again)
		}
	})
}

func TestWhatALaterReleaseWroteIsCarriedThrough(t *testing.T) {
	files, orders, payments := fixture(t), topic("orders"), topic("payments")
	edit := func(path, from, to string) {
		if !bytes.Contains(files[path], []byte(from)) {
			t.Fatalf("%s lacks %s", path, from)
		}
		files[path] = bytes.Replace(files[path], []byte(from), []byte(to), 1)
	}
	const otherKind = `{"name": "orders", "kind": "Stream", "declared": ["of another shape"]}` + "\n"
	edit(shardFile(shardOf(orders)), `"id"`, `"owner":{"id":12345678901234567890,"team":"<a>"},"id"`)
	edit(shardFile(shardOf(orders)), "\n", "\n"+otherKind)
	edit(shardFile(shardOf(payments)), `"number":12`, `"number":12,"approvers":["ann"]`)
	edit(headerFile, `"version": 1,`, `"version": 1, "pauses": [{"for": "2h"}],`)

	for _, partitions := range []string{"7", "8"} {
		store := &Store{Git: files}
		r, err := store.Load("tip")
		if err != nil || len(r.Damage) > 0 || r.Unsaved() {
			t.Fatalf("opening it gave %v and %+v", err, r)
		}
		r.Commit = partitions
		for _, key := range []resource.Key{orders, payments} {
			r.Amend(key, func(e *plan.Entry) { e.Declared["partitions"] = partitions })
		}
		if err := store.Save(t.Context(), r, "Save", time.Time{}); err != nil {
			t.Fatal(err)
		}
		for path, wanted := range map[string][]string{
			shardFile(shardOf(orders)):   {otherKind, `"owner":{"id":12345678901234567890,"team":"<a>"}`, `"partitions":"` + partitions},
			shardFile(shardOf(payments)): {`"approvers":["ann"]`, `"partitions":"` + partitions},
			headerFile:                   {`"for": "2h"`, `"version": 2`, `"commit": "` + partitions},
		} {
			for _, text := range wanted {
				if !strings.Contains(string(files[path]), text) {
					t.Errorf("%s lacks %s:\n%s", path, text, files[path])
				}
			}
		}
	}
}

func TestFormatRisesOnlyForWhatTheFirstReleaseWouldDrop(t *testing.T) {
	for kind, want := range map[string]int{"Topic": firstFormat, "Principal": firstFormat, "Credential": openFormat, "Schema": openFormat, "Connector": openFormat} {
		store := &Store{Git: branch{}}
		r, _ := store.Load("")
		r.Update(resource.Key{Kind: kind, Name: "User:billing"}, func(item *Item) { item.Left = true })
		if err := store.Save(t.Context(), r, "Save", time.Time{}); err != nil || r.Saved().Version != want {
			t.Errorf("a %s gave format %d and %v, want %d", kind, r.Saved().Version, err, want)
		}
	}
}
