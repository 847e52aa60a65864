// Package review puts drift, undone changes and discoveries before people, as
// branches and pull requests, and reads their decisions back into the record.
package review

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// RestoreLabel confirms, on a closed proposal, a restore that can discard data.
const RestoreLabel = "topicsync/restore"

// Desk looks after one cluster's reviews for one pass. Observe comes first; then
// Prepare notes in the record what Publish is about to do, so that the record
// can be saved in between.
type Desk struct {
	Git     record.Git
	History *lineage.History
	// Forge is nil when bare branches are the review.
	Forge   *Listing
	Refs    gitsource.Refs
	Catalog *manifest.Catalog
	Record  *record.Record
	Memory  *Memory
	// Notebook may be nil.
	Notebook Notebook

	Cluster, Prefix string
	MaxOpen         int
	ProposeAfter    time.Duration
	Now             time.Time
	Log             *slog.Logger
	// WouldBreak returns the rules that a definition would break if it took the values.
	WouldBreak func(*resource.Definition, resource.Values) []string

	// Notes says, after Prepare, why a resource's drift has no open review.
	Notes map[resource.Key]string

	// blind says that the forge could not be asked, so nothing may be concluded or sent.
	blind     bool
	justEnded map[string]bool
	edited    map[string]bool
	sightings map[string]time.Time
	notedGone bool
	jobs      []func(context.Context) error
	found     map[resource.Key]resource.Definition
	foundAll  bool
	room      int
	unleased  bool
	subject   func(resource.Key) (Subject, bool)
	failures  []error
}

// Memory is what a cluster's desk keeps between passes, only to save work.
type Memory struct {
	// fits maps a review's head to the last tracked commit that it was found to fit.
	fits map[string]string
}

// slot is a place in the record that holds a review.
type slot struct {
	get func() *record.Review
	set func(*record.Review)
}

func (s slot) amend(change func(*record.Review)) {
	r := *s.get()
	change(&r)
	s.set(&r)
}

func (d *Desk) proposalSlot(key resource.Key) slot {
	return slot{
		get: func() *record.Review { return d.Record.Get(key).Proposal },
		set: func(r *record.Review) { d.Record.Update(key, func(item *record.Item) { item.Proposal = r }) },
	}
}

func (d *Desk) revertedSlot(key resource.Key) slot {
	return slot{
		get: func() *record.Review { return d.Record.Get(key).Reverted },
		set: func(r *record.Review) { d.Record.Update(key, func(item *record.Item) { item.Reverted = r }) },
	}
}

func (d *Desk) discoverySlot() slot {
	return slot{
		get: func() *record.Review { return d.Record.Discovery },
		set: func(r *record.Review) { d.Record.Discovery = r },
	}
}

// HasWork reports whether Publish has anything to send.
func (d *Desk) HasWork() bool { return len(d.jobs) > 0 }

// NeedsLease reports whether Publish will do something that the record does not announce.
func (d *Desk) NeedsLease() bool { return d.unleased }

// Publish sends what Prepare announced, asking proceed before each review.
func (d *Desk) Publish(ctx context.Context, proceed func() error) error {
	const failuresBeforeGivingUp = 3 // the rest catch up in a later pass
	if d.Forge != nil && d.HasWork() {
		d.Forge.outdated.Store(true)
	}
	for _, job := range d.jobs {
		if len(d.failures) >= failuresBeforeGivingUp {
			break
		}
		if err := proceed(); err != nil {
			return err
		}
		d.fail(job(ctx))
	}
	return nil
}

// Failures returns what went wrong with Git or the forge. None of it stops a deploy.
func (d *Desk) Failures() []error { return d.failures }

func (d *Desk) fail(err error) {
	if err != nil {
		d.failures = append(d.failures, err)
	}
}

// listOpen returns the open pull requests, or false if the forge cannot say.
func (d *Desk) listOpen(ctx context.Context) ([]forge.PullRequest, bool) {
	if d.Forge == nil || d.blind {
		return nil, !d.blind
	}
	open, err := d.Forge.open(ctx)
	d.goBlind(err)
	return open, err == nil
}

func (d *Desk) goBlind(err error) {
	if err != nil {
		d.blind = true
		d.fail(fmt.Errorf("pull requests will catch up later: %w", err))
	}
}

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug names a resource in a ref or a path. The hash keeps apart names that read the same.
func slug(key resource.Key) string {
	words := notSlug.ReplaceAllString(strings.ToLower(key.Kind+"-"+key.Name), "-")
	return strings.Trim(words[:min(len(words), 60)], "-") + "-" + digest(key.Kind, key.Name)[:8]
}

func (d *Desk) folder(name string) string { return d.Prefix + "/" + name + "/" + d.Cluster }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
