package review

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// Discovery is what a pass found on the cluster and not in Git.
type Discovery struct {
	Definitions map[resource.Key]resource.Definition
	// Internal counts what is left out because its name looks internal.
	Internal int
	// Partial says that something on offer could not be read, so the offer must stay as it is.
	Partial bool
}

// Fingerprint is the same for definitions that say the same.
func Fingerprint(def *resource.Definition) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(def.Fields)) {
		parts = append(parts, name, def.Fields[name])
	}
	if def.Unmanaged {
		parts = append(parts, "unmanaged")
	}
	return digest(parts...)
}

func (rs *Reviews) ripe(since time.Time) bool {
	return rs.ProposeAfter == 0 || rs.Now.Sub(since) >= rs.ProposeAfter
}

// findings returns those that a team's discovery shows, or would.
func (rs *Reviews) findings(team string) []resource.Key {
	return rs.Record.InReview().Select(func(_ resource.Key, item record.Item) bool { return item.Found != nil && item.Found.Team == team })
}

// A branch cannot lie beneath another, so a team's is beside the cluster's own.
const teamSeparator = "--"

func (rs *Reviews) discoveryBranch(team string) string {
	return strings.TrimSuffix(rs.folder("discover")+teamSeparator+team, teamSeparator)
}

func (rs *Reviews) isDiscovery(branch string) bool {
	ofAnother := func(cluster string) bool {
		return len(cluster) > len(rs.Cluster) && strings.HasPrefix(branch, rs.Prefix+"/discover/"+cluster)
	}
	return isFor(branch, rs.folder("discover")) || strings.HasPrefix(branch, rs.folder("discover")+teamSeparator) && !slices.ContainsFunc(rs.Clusters, ofAnother)
}

func (rs *Reviews) amendFinding(key resource.Key, change func(*record.Found)) {
	rs.Record.Update(key, func(item *record.Item) {
		if item.Found != nil {
			found := *item.Found
			change(&found)
			item.Found = &found
		}
	})
}

// takeDiscoveryVerdict marks all that was shown as not to be offered again.
// What was merged loses the mark as it is adopted.
func (rs *Reviews) takeDiscoveryVerdict(team string) {
	if state := rs.Record.DiscoveryOf(team).State; state != record.Merged && state != record.Rejected {
		return
	}
	for _, key := range rs.findings(team) {
		if item := rs.Record.Get(key); item.Found.Shown != "" {
			rs.amendFinding(key, func(f *record.Found) { f.Shown = "" })
			rs.Record.Update(key, func(item *record.Item) { item.Left = item.Entry == nil })
		}
	}
}

// tendDiscoveries gives each team one. A finding whose owner has changed moves once the old review no longer shows it.
func (rs *Reviews) tendDiscoveries(ctx context.Context, found Discovery) {
	if found.Partial {
		return
	}
	offers, shown := map[string]map[resource.Key]string{}, map[string]map[resource.Key]string{}
	put := func(byTeam map[string]map[resource.Key]string, team string, key resource.Key, fingerprint string) {
		if byTeam[team] == nil {
			byTeam[team] = map[resource.Key]string{}
		}
		byTeam[team][key] = fingerprint
	}
	for key, def := range found.Definitions {
		team := cmp.Or(rs.Catalog.For(rs.Cluster).Owner(key), &resource.Team{}).Name
		if f := rs.Record.Get(key).Found; f != nil && (f.Shown == "" && rs.lasted(f.Since) || f.Shown != "" && f.Team == team) {
			rs.amendFinding(key, func(f *record.Found) { f.Team = team })
			put(offers, team, key, Fingerprint(&def))
		}
	}
	for key, item := range rs.Record.InReview() {
		if item.Found != nil && item.Found.Shown != "" {
			put(shown, item.Found.Team, key, item.Found.Shown)
		}
	}
	teams, _ := rs.Record.Discoveries()
	teams = slices.AppendSeq(teams, maps.Keys(offers))
	slices.Sort(teams)
	for _, team := range slices.Compact(teams) {
		rs.tendDiscovery(ctx, team, found, offers[team], shown[team])
	}
}

func (rs *Reviews) tendDiscovery(ctx context.Context, team string, found Discovery, offer, shown map[resource.Key]string) {
	slot, same := rs.discoverySlot(team), maps.Equal(offer, shown)
	switch r := slot.get(); {
	case r != nil && r.State == record.Open && rs.taken(r.Branch):
		rs.sayEdited(slot, rs.discoveryTitle("resources", team), editedDiscoveryFacts, "")
		maps.DeleteFunc(offer, func(key resource.Key, _ string) bool { return shown[key] != "" })
		rs.Waiting += len(offer)
	case r != nil && (len(offer) == 0 || r.State == record.Withdrawing):
		rs.markShown(team, nil)
		comment := ""
		if r.State == record.Open || r.State == record.Withdrawing {
			comment = nothingFoundComment
		}
		rs.end(slot, comment)
	case len(offer) == 0, r != nil && same && (r.State == record.Dismissed || r.State == record.Open && rs.knownToFit(r)):
	case r != nil && r.State == record.Open, rs.start(ctx, slot, rs.discoveryBranch(team)):
		rs.offer(ctx, team, found, offer)
	default:
		rs.Log.Warn("discovery waits until the review of this branch, which a person has pushed to, has ended", "branch", rs.discoveryBranch(team))
	}
}

// offer records the definitions as offered before anyone can merge them.
func (rs *Reviews) offer(ctx context.Context, team string, found Discovery, offer map[resource.Key]string) {
	var defs []resource.Definition
	for _, key := range resource.SortedKeys(offer) {
		defs = append(defs, found.Definitions[key])
		rs.noteOffered(&defs[len(defs)-1])
	}
	if c, err := rs.discoveryContent(team, defs, found.Internal); err != nil {
		rs.fail(err)
	} else {
		c.trailers = offerTrailer + discoveryID(rs.Cluster, team) + "\n"
		rs.show(ctx, rs.discoverySlot(team), c, func() { rs.markShown(team, offer) })
	}
}

// discoveryID stands, in a commit's message, for all the files that a discovery adds or extends.
func discoveryID(cluster, team string) string {
	return digest("discovery", strings.TrimSpace(cluster+" "+team))
}

// noteOffered records that a discovery offers, or offered, a definition.
func (rs *Reviews) noteOffered(def *resource.Definition) {
	rs.Record.Update(def.Key, func(item *record.Item) { item.Found = cmp.Or(item.Found, &record.Found{Since: rs.Now}) })
	rs.amendFinding(def.Key, func(f *record.Found) {
		if fingerprint := Fingerprint(def); !slices.Contains(f.Offered, fingerprint) {
			f.Offered = append(slices.Clone(f.Offered), fingerprint)
		}
	})
}

func (rs *Reviews) markShown(team string, offer map[resource.Key]string) {
	for _, key := range rs.findings(team) {
		rs.amendFinding(key, func(f *record.Found) { f.Shown = offer[key] })
	}
}

// retiredFinding returns a finding that offers no more than the discovery shows.
func (rs *Reviews) retiredFinding(key resource.Key, item record.Item) *record.Found {
	f := item.Found
	if f == nil {
		return nil
	} else if r := rs.Record.DiscoveryOf(f.Team); !rs.foundAll || rs.postponed || r != nil && (r.Pending || r.State == record.Withdrawing) {
		return f
	}
	_, stillFound := rs.found[key]
	switch {
	case rs.waiting(key, item): // gone or not, so that its batch is cleared in one commit
	case f.Shown == "" && !stillFound:
		return nil
	case f.Shown == "" && len(f.Offered) > 0:
		return &record.Found{Since: f.Since, Team: f.Team}
	case len(f.Offered) > 1:
		return &record.Found{Since: f.Since, Team: f.Team, Shown: f.Shown, Offered: []string{f.Shown}}
	}
	return f
}
