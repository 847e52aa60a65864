package reconcile

import (
	"context"
	"log/slog"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/provider"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/resource"
)

// Git is the repository. *gitsource.Mirror is the real one.
type Git interface {
	Fetch(ctx context.Context) (gitsource.Refs, error)
	Cached() (gitsource.Refs, error)
	Resolve(ctx context.Context, ref string) (string, error)
	Files(commit string) ([]gitsource.File, error)
	Read(fileID string, limit int64) ([]byte, error)
	Commit(id string) (gitsource.Commit, error)
	Write(draft gitsource.Draft) (string, error)
	Push(ctx context.Context, branch, from, to string) error
}

// Clock is the time, passed in so that a simulation can own it.
type Clock interface {
	Now() time.Time
	// Sleep returns early, with an error, when ctx ends.
	Sleep(ctx context.Context, d time.Duration) error
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

// Discover says which undefined resources are offered for adoption.
type Discover string

// The discovery modes.
const (
	DiscoverUser Discover = "user"
	DiscoverAll  Discover = "all"
	DiscoverNone Discover = "none"
)

// Cluster is one cluster and its settings, with defaults already filled in.
type Cluster struct {
	Name string
	// Broker is the family that Provider speaks to, such as resource.Kafka.
	Broker   string
	Provider provider.Provider
	// Address says in an error where Provider was looking.
	Address string
	// Path is the folder of its definitions: clean, slash-separated, "" for the root.
	Path string
	// Layout is as manifest.Cluster has it.
	Layout   string
	OnDrift  resource.OnDrift
	Adopt    bool
	Discover Discover
	// Include and Exclude are name patterns. An empty Include takes every name.
	Include, Exclude []string
	IgnoreFields     []string
	MaxDeletes       int
	OnUnread         OnUnread
	// IgnoreGroups holds patterns for the readers whose positions do not matter.
	IgnoreGroups []string
	// Observe holds every write. Freeze holds them for a time, and After until another cluster has had them.
	Observe bool
	Freeze  []hold.Window
	After   After
	// Notebook, if set, spares the record what discovery has seen for only a moment.
	Notebook Notebook
}

// Config is what a Reconciler works with.
type Config struct {
	Git Git
	// Forge is nil when bare branches are the review.
	Forge        forge.Forge
	Clusters     []Cluster
	BranchPrefix string
	MaxOpen      int
	// GroupFrom is how many resources with the same hand change share a review. Zero is MaxOpen + 1.
	GroupFrom    int
	ProposeAfter time.Duration
	// Holder names this controller in the lease. The caller makes sure that only
	// one writing pass runs under a name at a time.
	Holder string
	// Feedback is nil when the forge gets only reviews.
	Feedback *Feedback
	// Verify, if set, says why a commit is not to be trusted. Nothing is written while the tracked one is not.
	Verify func(commit string) error
	// Serial takes the clusters one after another rather than side by side.
	Serial bool
	// Clock defaults to the system's, and Log to silence.
	Clock Clock
	Log   *slog.Logger
}

// Options vary one pass.
type Options struct {
	// Cluster limits the pass to the cluster of that name.
	Cluster string
	// Restore holds names or patterns for the resources that get Git's values, even where that discards data.
	Restore []string
	// AllowDeletes, when above zero, replaces MaxDeletes and lets the path be empty.
	AllowDeletes int
	// Rebind names a cluster that was replaced, and is to be rebuilt from Git.
	Rebind string
	// Now goes through a freeze, and does not wait for a cluster that goes first.
	Now bool
	// WaitForLease waits, for at most one lease, while another controller is writing.
	WaitForLease bool
	// KeepDetails has the report keep what Report.Detail shows.
	KeepDetails bool
	// AskBroker has Plan ask whether each write would be accepted.
	AskBroker bool
	// Ref or Dir has Plan read other definitions: a branch, tag or commit, or a
	// checkout on disk.
	Ref, Dir string
}
