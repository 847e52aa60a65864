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

// Reviews looks after a cluster's for one pass. Observe comes first; then
// Prepare notes in the record what Publish is about to do, so that the record
// can be saved in between.
type Reviews struct {
	Git     record.Git
	History *lineage.History
	// Forge is nil when bare branches are the review.
	Forge   *Listing
	Refs    gitsource.Refs
	Catalog *manifest.Catalog
	// Load reads another commit's definitions.
	Load   func(commit string) (*manifest.Catalog, error)
	Record *record.Record
	Memory *Memory
	// Notebook may be nil.
	Notebook Notebook

	// Clusters names every one that is configured.
	Clusters           []string
	Cluster, Prefix    string
	MaxOpen, GroupFrom int
	ProposeAfter       time.Duration
	Now                time.Time
	Log                *slog.Logger
	// WouldBreak returns the rules that a definition would break if it took the values.
	WouldBreak func(*resource.Definition, resource.Values) []string

	Evidence

	// Notes says, after Prepare, why a resource's drift has no open review.
	Notes map[resource.Key]string
	// Unasked says, after Publish, which of the teams' reviewers the forge would not ask.
	Unasked []error
	// Waiting counts, after Prepare, what is not offered because a person has edited the discovery.
	Waiting int

	// postponed says that the forge or Git could not be asked, so nothing may be concluded or sent.
	postponed bool
	justEnded map[string]bool
	edited    map[string]bool
	sightings *sightings
	elsewhere map[string]*record.Remembered
	notedGone bool
	unsent    []func(context.Context) error
	found     map[resource.Key]resource.Definition
	foundAll  bool
	// clearing holds the branches of the shared reviews that this pass has taken off the record.
	clearing map[string]bool
	unleased bool
	planned  func(resource.Key) (Planned, bool)
	failures []error
}

// Memory is what a cluster's reviews keep between passes, only to save work.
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

func (rs *Reviews) proposalSlot(key resource.Key) slot {
	return slot{
		get: func() *record.Review { return rs.Record.Get(key).Proposal },
		set: func(r *record.Review) { rs.Record.Update(key, func(item *record.Item) { item.Proposal = r }) },
	}
}

func (rs *Reviews) revertedSlot(key resource.Key) slot {
	return slot{
		get: func() *record.Review { return rs.Record.Get(key).Reverted },
		set: func(r *record.Review) { rs.Record.Update(key, func(item *record.Item) { item.Reverted = r }) },
	}
}

func (rs *Reviews) discoverySlot(team string) slot {
	return slot{
		get: func() *record.Review { return rs.Record.DiscoveryOf(team) },
		set: func(r *record.Review) { rs.Record.SetDiscovery(team, r) },
	}
}

// HasWork reports whether Publish has anything to send.
func (rs *Reviews) HasWork() bool { return len(rs.unsent) > 0 }

// NeedsLease reports whether Publish will do something that the record does not announce.
func (rs *Reviews) NeedsLease() bool { return rs.unleased }

// Publish sends what Prepare announced, asking proceed before each review.
func (rs *Reviews) Publish(ctx context.Context, proceed func() error) error {
	const failuresBeforeGivingUp = 3 // the rest catch up in a later pass
	if rs.Forge != nil && rs.HasWork() {
		rs.Forge.outdated.Store(true)
	}
	for _, send := range rs.unsent {
		if len(rs.failures) >= failuresBeforeGivingUp {
			break
		}
		if err := proceed(); err != nil {
			return err
		}
		rs.fail(send(ctx))
	}
	return nil
}

// Failures returns what went wrong with Git or the forge. None of it stops a deploy.
func (rs *Reviews) Failures() []error { return rs.failures }

func (rs *Reviews) fail(err error) {
	if err != nil {
		rs.failures = append(rs.failures, err)
	}
}

// listOpen returns the open pull requests, or false if the forge cannot say.
func (rs *Reviews) listOpen(ctx context.Context) ([]forge.PullRequest, bool) {
	if rs.Forge == nil || rs.postponed {
		return nil, !rs.postponed
	}
	open, err := rs.Forge.open(ctx)
	rs.postpone(err)
	return open, err == nil
}

func (rs *Reviews) postpone(err error) {
	if err != nil {
		rs.postponed = true
		rs.fail(fmt.Errorf("pull requests will catch up later: %w", err))
	}
}

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug names a resource in a ref or a path. The hash keeps apart names that read the same.
func slug(key resource.Key) string {
	words := notSlug.ReplaceAllString(strings.ToLower(key.Kind+"-"+key.Name), "-")
	return strings.Trim(words[:min(len(words), 60)], "-") + "-" + digest(key.Kind, key.Name)[:8]
}

func (rs *Reviews) folder(name string) string { return rs.Prefix + "/" + name + "/" + rs.Cluster }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
