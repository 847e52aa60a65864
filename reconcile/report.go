package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"topicsync/reconcile/impact"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Report is the outcome of a pass. Its JSON form is the commands' JSON output.
type Report struct {
	Version   int                `json:"version"`
	Commit    string             `json:"commit"`
	Summary   Summary            `json:"summary"`
	Problems  []resource.Problem `json:"problems"`
	Resources []Resource         `json:"resources"`
	Clusters  []ClusterReport    `json:"clusters,omitempty"`
	Endpoints []EndpointReport   `json:"endpoints,omitempty"`
	Teams     []TeamReport       `json:"teams,omitempty"`
	Holds     []Held             `json:"holds,omitempty"`
	Released  []Released         `json:"released,omitempty"`
	// ReadAt is when the pass began to read the clusters.
	ReadAt time.Time `json:"readAt,omitzero"`
	// Interrupted says that Git, the forge or a broker could not be reached or
	// failed part-way, so that an early retry may help.
	Interrupted bool `json:"-"`

	// only holds the clusters that the problems at each place in a file concern.
	only map[place][]string
	// seen holds what each cluster's pass has kept.
	seen map[string]*sighting
	// folders holds each team's name, by its folder.
	folders map[string]string
}

type place struct {
	file string
	line int
}

// Concerns reports whether a problem is a cluster's own, or everyone's.
func (r Report) Concerns(cluster string, p resource.Problem) bool {
	if clusters, some := r.only[place{p.File, p.Line}]; some && p.Cluster == "" {
		return slices.Contains(clusters, cluster)
	}
	return p.Cluster == "" || p.Cluster == cluster
}

// Released is a principal that topicsync has let go of, or was told to leave, and that still has access.
type Released struct {
	Cluster string `json:"cluster"`
	resource.Key
	ACLs int `json:"acls"`
}

// ReportVersion is the version of the JSON output.
const ReportVersion = 1

func newReport() Report {
	return Report{Version: ReportVersion, Problems: []resource.Problem{}, Resources: []Resource{}, only: map[place][]string{}, folders: map[string]string{}, seen: map[string]*sighting{}}
}

// Summary counts a report's resources.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Drifted int `json:"drifted"`
	Blocked int `json:"blocked"`
	Failed  int `json:"failed"`
	InSync  int `json:"inSync"`
	// Adopt and Release are among InSync too, unless they are counted as something else.
	Adopt   int `json:"adopt"`
	Release int `json:"release"`
	// Waiting counts, in a pass that writes, what is still to be done.
	Waiting int `json:"waiting"`
}

// Work words what is to be done or, if done, what was.
func (s Summary) Work(done bool) string {
	words := []string{"to add", "to change", "to destroy", "to adopt", "to release", "waiting"}
	if done {
		words = []string{"added", "changed", "destroyed", "adopted", "released", "waiting"}
	}
	var parts []string
	for i, n := range []int{s.Add, s.Change, s.Destroy, s.Adopt, s.Release, s.Waiting} {
		if i < 3 || n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", words[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// Resource is where one resource stands on one cluster.
type Resource struct {
	Cluster string `json:"cluster"`
	resource.Key
	Team    string      `json:"team,omitempty"`
	File    string      `json:"file"`
	Line    int         `json:"line"`
	Status  plan.Status `json:"status"`
	Action  plan.Action `json:"action"`
	Message string      `json:"message,omitempty"`
	Fields  []plan.Diff `json:"fields"`
	// Help is the entry of the manual that explains why it is blocked.
	Help string `json:"help,omitempty"`
	// Health says what of it does not work, such as offline partitions. It has no bearing on Status.
	Health string `json:"health,omitempty"`
	// Undeclared lists overrides that were there at creation or adoption and are not in Git.
	Undeclared resource.Fields `json:"undeclared,omitempty"`
	DriftSince time.Time       `json:"driftSince,omitzero"`
	Review     *Review         `json:"review,omitempty"`
	// Consequences says in words what else follows from the change.
	Consequences []string `json:"consequences,omitempty"`
	// Held says why its writes wait, and until when.
	Held string `json:"held,omitempty"`
	// Impact is that of its change or, for drift, of a restore.
	Impact *impact.Impact `json:"impact,omitempty"`

	// undone says that a pass which writes has left its action undone.
	undone bool
	// awaitsReaders says that what blocks it may pass with no commit.
	awaitsReaders bool
}

// Review is where a change can be reviewed. Without a forge it has only a branch.
type Review struct {
	Branch string `json:"branch"`
	URL    string `json:"url,omitempty"`
	Number int    `json:"number,omitempty"`
}

// ClusterReport is where one cluster stands.
type ClusterReport struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Error is why the cluster was not read, or has halted. It is in Report.Problems too.
	Error string `json:"error,omitempty"`
	// LastChange is when the record last changed, and LastCommit the definitions' commit then.
	LastChange time.Time `json:"lastChange,omitzero"`
	LastCommit string    `json:"lastCommit,omitempty"`
	// LastSync is when a writing pass from this cache last finished. The caller fills it in.
	LastSync time.Time `json:"lastSync,omitzero"`
	// SyncedCommit is the definitions' commit then, and FailingSince when such passes began to fail, if the last did.
	SyncedCommit string    `json:"syncedCommit,omitempty"`
	FailingSince time.Time `json:"failingSince,omitzero"`
	// Internal counts the undefined resources that are not offered because their names look internal.
	Internal int `json:"internal,omitempty"`
	// Discovered counts the resources that are, or are about to be, offered for adoption.
	Discovered int     `json:"discovered"`
	Discovery  *Review `json:"discovery,omitempty"`

	// Health says what does not work in the whole cluster. Down counts the reported resources
	// that have stopped some of their work, and Degraded the others that have a Health.
	Health   string `json:"health,omitempty"`
	Down     int    `json:"down,omitempty"`
	Degraded int    `json:"degraded,omitempty"`

	// distrust says why the commit must not be applied, if it must not.
	distrust string
	// deferred says that the pass wrote nothing, and left the outcome to a later one.
	deferred bool
}

// EndpointReport is where one of a cluster's endpoints stands, other than its brokers.
type EndpointReport struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	ID      string `json:"id,omitempty"`
	// Error is why its resources were not read, or it has halted. It is in Report.Problems too.
	Error string `json:"error,omitempty"`
}

// OK reports whether nothing is invalid, blocked or failed. Drift is no failure.
func (r Report) OK() bool {
	for _, problem := range r.Problems {
		if problem.Severity == resource.Error {
			return false
		}
	}
	return r.Summary.Blocked == 0 && r.Summary.Failed == 0
}

// HasChanges reports whether a pass would write to a cluster, or there is drift.
func (r Report) HasChanges() bool {
	for _, res := range r.Resources {
		if res.Status == plan.Pending && len(res.Fields) > 0 {
			return true
		}
	}
	return r.Summary.Add+r.Summary.Change+r.Summary.Destroy+r.Summary.Drifted > 0
}

// count adds a resource to the summary: its action, and then its status.
func (s *Summary) count(res Resource) {
	has := func(test func(plan.Diff) bool) bool { return slices.ContainsFunc(res.Fields, test) }
	before := *s
	switch {
	case res.Status == plan.Failed:
	case res.undone:
		s.Waiting++
	case res.Action == plan.Delete:
		s.Destroy++
	case res.Action == plan.Create, res.Action == plan.Restore && has(func(d plan.Diff) bool { return d.Field == resource.Exists }):
		s.Add++
	case res.Status == plan.InSync && len(res.Fields) == 0: // at most, it tidied up after an earlier write
	case res.Action == plan.Update, res.Action == plan.Restore, res.Action == plan.None && res.Status == plan.Pending:
		s.Change++
	}
	switch {
	case res.Status == plan.Failed:
		s.Failed++
	case res.Status == plan.Blocked:
		s.Blocked++
	case has(func(d plan.Diff) bool { return d.Outcome == plan.Drift }):
		s.Drifted++
	case *s == before:
		s.InSync++
	}
	if res.Action == plan.Adopt && !res.undone {
		s.Adopt++
	} else if res.Action == plan.Release && !res.undone {
		s.Release++
	}
}

// Event is one line of a cluster's history.
type Event struct {
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster"`
	resource.Key
	// What is an action, or "drift", "accept" or "recreated".
	What    string        `json:"event"`
	Changes []FieldChange `json:"fields"`
	// By says who or what caused it: a commit's author, a reviewer, a policy, or a hand on the cluster.
	By     string `json:"by"`
	Commit string `json:"commit,omitempty"`
	Review string `json:"review,omitempty"`
	// Team owns the resource now. The rest is about Commit, and only Search fills it in.
	Team        string   `json:"team,omitempty"`
	Author      string   `json:"author,omitempty"`
	Approvers   []string `json:"approvers,omitempty"`
	PullRequest string   `json:"pullRequest,omitempty"`
	// Reason is that of a pause, whose Key is a Cluster or some Names.
	Reason string `json:"reason,omitempty"`
}

// FieldChange is one field's part in an event.
type FieldChange struct {
	Field string         `json:"field"`
	From  resource.Value `json:"from"`
	To    resource.Value `json:"to"`
}

func (r *Report) fail(format string, args ...any) {
	r.Problems = append(r.Problems, resource.Problem{Severity: resource.Error, Message: fmt.Sprintf(format, args...)})
}

// finish sorts and counts. Each cluster's resources are in order already.
func (r *Report) finish() {
	byCluster := func(a, b Resource) int { return cmp.Compare(a.Cluster, b.Cluster) }
	if !slices.IsSortedFunc(r.Resources, byCluster) {
		slices.SortStableFunc(r.Resources, byCluster)
	}
	slices.SortStableFunc(r.Holds, func(a, b Held) int { return cmp.Compare(a.Cluster, b.Cluster) })
	slices.SortFunc(r.Clusters, func(a, b ClusterReport) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.Problems, func(a, b resource.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Message, b.Message))
	})
	r.Problems = slices.Compact(r.Problems)
	for _, res := range r.Resources {
		r.Summary.count(res)
	}
}
