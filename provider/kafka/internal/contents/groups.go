package contents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/permission"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// unseen starts the clause that says why readers are not known.
const unseen = "cannot see consumer groups: "

// group is a consumer, share or streams group.
type group struct {
	name, protocol string
	// sort is its type: classic, consumer, share or streams.
	sort string
	// live says that it has members, and reading which topics they take. Where that is hidden, they read what it has offsets for.
	live    bool
	reading map[string]bool
	hidden  error
	// offsets holds the next offset to read in each partition of the topics asked about. commits counts other topics too.
	offsets map[string]map[int32]int64
	commits bool
	err     error
}

// readers holds the groups of each topic, in order, and why there may be more.
type readers struct {
	byTopic map[string][]*group
	unknown string
}

// of counts what each group has not read of the messages within reach. Where it has no offset, it has read none.
func (rs readers) of(l *log, reach []int64) (found []impact.Group) {
	for _, g := range rs.byTopic[l.name] {
		counted := impact.Group{Name: g.name, Active: g.reading[l.name] || g.hidden != nil}
		for i, p := range l.partitions {
			counted.Unread += max(0, reach[i]-max(p.start, g.offsets[l.name][int32(i)]))
		}
		found = append(found, counted)
	}
	return found
}

// readGroups asks each broker about the groups that it coordinates.
func (r *reader) readGroups(ctx context.Context, ignore []string) readers {
	type listing struct {
		groups []*group
		err    error
	}
	names := make(map[[16]byte]string, len(r.logs))
	for name, l := range r.logs {
		if l.id != [16]byte{} {
			names[l.id] = name
		}
	}
	var all []*group
	failure := r.whyListsAreShort(ctx)
	for _, listed := range wire.SideBySide(r.Reachable, func(b wire.Broker) listing {
		groups, err := coordinator{r, b, names}.read(ctx, ignore)
		return listing{groups, err}
	}) {
		all, failure = append(all, listed.groups...), cmp.Or(failure, listed.err)
	}
	slices.SortFunc(all, func(a, b *group) int { return strings.Compare(a.name, b.name) })

	rs := readers{byTopic: map[string][]*group{}}
	for _, g := range all {
		for name := range g.offsets {
			rs.byTopic[name] = append(rs.byTopic[name], g)
		}
	}
	if failure = cmp.Or(failure, whyUnread(all)); failure != nil {
		rs.unknown = unseen + failure.Error()
	}
	return rs
}

// whyListsAreShort looks for the reasons that a broker does not give: it lists only the groups that we may describe,
// unless we may describe the cluster, and nobody lists those whose coordinator is down.
func (r *reader) whyListsAreShort(ctx context.Context) error {
	for _, b := range r.Brokers {
		if !slices.Contains(r.Reachable, b) {
			return fmt.Errorf("broker %d does not answer", b.ID)
		}
	}
	switch may, told := permission.MayDescribeCluster(ctx, r.Cluster); {
	case told && !may:
		return errors.New("grant Describe on the cluster, and on every group")
	case !told && len(r.storedTopics(ctx)) == 0: // which takes the same right
		return errors.New("the broker does not say whether it lists them all, which takes Describe on the cluster")
	case !told:
		return nil // and it may be old enough to create the topic below when asked for it
	}
	// Without the right to describe this topic, a coordinator that is down goes unnoticed.
	described, err := r.At(r.Entry).Metadata(ctx, []string{"__consumer_offsets"})
	for _, t := range described {
		if slices.ContainsFunc(t.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader < 0 }) {
			return errors.New("a partition of __consumer_offsets has no leader")
		}
	}
	return err
}

// whyUnread names the groups that may read any topic, for all that we can tell.
func whyUnread(all []*group) (failure error) {
	var denied []string
	for _, g := range all {
		switch {
		case errors.Is(g.err, kerr.GroupAuthorizationFailed):
			denied = append(denied, g.name)
		case failure != nil:
		case g.err != nil:
			failure = fmt.Errorf("group %s: %w", g.name, g.err)
		case g.hidden != nil && !g.commits && g.protocol != "connect" && g.protocol != "sr": // workers and registries only elect a leader
			failure = fmt.Errorf("group %s has no offsets to show what it reads, and %w", g.name, g.hidden)
		}
	}
	if denied != nil {
		return fmt.Errorf("grant Describe on group %s", impact.Few(denied))
	}
	return failure
}

// coordinator is a broker, asked about its groups.
type coordinator struct {
	*reader
	broker wire.Broker
	// names is for the answers that give a topic's ID alone.
	names map[[16]byte]string
}

func (c coordinator) read(ctx context.Context, ignore []string) (all []*group, err error) {
	response, err := askBroker[*kmsg.ListGroupsResponse](ctx, c.reader, c.broker, kmsg.NewPtrListGroupsRequest())
	if err != nil {
		return nil, err
	}
	for _, listed := range response.Groups {
		if !resource.MatchAny(ignore, listed.Group) {
			all = append(all, &group{
				name: listed.Group, protocol: listed.ProtocolType, sort: cmp.Or(strings.ToLower(listed.GroupType), classic),
				live:    !strings.EqualFold(listed.GroupState, "Empty") && !strings.EqualFold(listed.GroupState, "Dead"),
				reading: map[string]bool{}, offsets: map[string]map[int32]int64{},
			})
		}
	}
	c.readOffsets(ctx, all)
	c.readMembers(ctx, all)
	return all, wire.BrokerError(response.ErrorCode, nil)
}

// batch holds the groups that one request is about.
type batch map[string]*group

func batchOf(all []*group, chosen func(*group) bool) (b batch, names []string) {
	b = batch{}
	for _, g := range all {
		if chosen(g) {
			b[g.name], names = g, append(names, g.name)
		}
	}
	return b, names
}

// take returns a group that the answer speaks of, and leaves in the batch those that it does not.
func (b batch) take(name string) *group {
	g := cmp.Or(b[name], &group{reading: map[string]bool{}, offsets: map[string]map[int32]int64{}})
	delete(b, name)
	return g
}

// groupError is nil for a group that has gone since it was listed.
func groupError(code int16) error {
	if code == kerr.GroupIDNotFound.Code {
		return nil
	}
	return wire.BrokerError(code, nil)
}
