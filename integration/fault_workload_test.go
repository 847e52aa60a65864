package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

// A workload is a busy team. Each round starts a pair of topics and moves older
// pairs on, so from the third round every pass has to create, change, delete,
// revert, propose, and follow a merge or a close.
type workload struct {
	t      *testing.T
	s      *scenario.Scenario
	random *rand.Rand
	pairs  []*pair
	// stranger is in scope, and has no definition.
	stranger *scenario.Topic
	checks   []func()
}

type pair struct {
	proposed, reverted *scenario.Topic
	// removed comes with the pair, and its definition lasts for one round.
	removed *scenario.Topic
	merged  bool
}

var grown = strings.Replace(weekly, "partitions: 2", "partitions: 3", 1) + "  max.message.bytes: 2Mi\n"

func newWorkload(t *testing.T, s *scenario.Scenario, random *rand.Rand) *workload {
	t.Helper()
	w := &workload{t: t, s: s, random: random, stranger: s.Topic("stranger")}
	w.stranger.Create(1, map[string]string{"retention.ms": days20})
	w.checks = append(w.checks, stock(t, w.stranger))
	for range 2 {
		w.nextRound()
		s.Sync()
	}
	return w
}

// aged returns the pair that was started so many rounds ago, if any was.
func (w *workload) aged(rounds int) *pair {
	if rounds >= len(w.pairs) {
		return nil
	}
	return w.pairs[len(w.pairs)-1-rounds]
}

func (w *workload) nextRound() {
	w.t.Helper()
	n := len(w.pairs)
	topic := func(letter string) *scenario.Topic { return w.s.Topic(fmt.Sprintf("%s%03d", letter, n)) }
	fresh := &pair{proposed: topic("p"), reverted: topic("r"), removed: topic("d")}
	w.pairs = append(w.pairs, fresh)
	if old := w.aged(2); old != nil {
		w.decide(old)
	}
	files := []scenario.File{
		fresh.proposed.Definition(weekly), fresh.reverted.Definition(weekly + "onDrift: revert\n"), fresh.removed.Definition(weekly + deletable),
	}
	young := w.aged(1)
	if young == nil {
		w.s.Repo.Commit(files...)
		return
	}
	w.checks = append(w.checks, stock(w.t, young.proposed, young.reverted))
	w.s.Repo.Commit(append(files, young.proposed.Definition(grown))...)
	w.s.Repo.Remove(young.removed)
	young.proposed.Set("retention.ms", days3)
	young.reverted.Set("retention.ms", days20)
}

func (w *workload) decide(p *pair) {
	w.t.Helper()
	p.merged = w.random.IntN(2) == 0
	for _, pull := range w.s.ExpectOpen(2) {
		if p.merged && strings.Contains(pull.Head.Branch, "/drift/") {
			pull.Merge("merge")
		} else {
			pull.Close()
		}
	}
}

// expectRoundDone checks the brokers and the forge against what the team did.
func (w *workload) expectRoundDone(repairs ...func()) {
	w.t.Helper()
	fresh, young, old := w.aged(0), w.aged(1), w.aged(2)
	converge(w.t, w.s, repairs...).Expect(young.proposed, "drifted", "none").ExpectSummary(scenario.Summary{Drifted: 1, InSync: 2 * len(w.pairs)})

	for _, topic := range []*scenario.Topic{fresh.proposed, fresh.reverted, fresh.removed, young.reverted, old.reverted} {
		w.expectLive(topic, 2, map[string]string{"retention.ms": days7, "cleanup.policy": "delete"})
	}
	young.removed.ExpectAbsent()
	old.removed.ExpectAbsent()
	decided := days7
	if old.merged {
		decided = days3
	}
	for topic, retention := range map[*scenario.Topic]string{young.proposed: days3, old.proposed: decided} {
		w.expectLive(topic, 3, map[string]string{"retention.ms": retention, "cleanup.policy": "delete", "max.message.bytes": "2097152"})
	}
	w.expectLive(w.stranger, 1, map[string]string{"retention.ms": days20})
	w.expectPullRequests(young)
	if w.t.Failed() {
		w.t.FailNow()
	}
}

func (w *workload) expectLive(topic *scenario.Topic, partitions int, config map[string]string) {
	w.t.Helper()
	if live := topic.Live(); live.Partitions != partitions || !maps.Equal(live.Config, config) {
		w.t.Errorf("%s is %+v, want %d partitions and %v", topic.Name, live, partitions, config)
	}
}

// expectPullRequests wants one for each hand change ever made, and no other.
func (w *workload) expectPullRequests(young *pair) {
	w.t.Helper()
	if all := w.s.PullRequests("all"); len(all) != 2*(len(w.pairs)-1) {
		w.t.Errorf("after %d hand changes the pull requests are %v", 2*(len(w.pairs)-1), all)
	}
	for _, pull := range w.s.ExpectOpen(2) {
		switch branch := pull.Head.Branch; {
		case strings.HasPrefix(branch, "topicsync/drift/prod/topic-"+young.proposed.Name):
			pull.ExpectChanges(retentionEdit("7d", "3d")...)
		case strings.HasPrefix(branch, "topicsync/reverted/prod/topic-"+young.reverted.Name):
			pull.ExpectChanges(retentionEdit("7d", "20d")...)
		default:
			w.t.Errorf("%s, from %s, answers to no hand change", pull, branch)
		}
	}
}

func (w *workload) expectIntact() {
	w.t.Helper()
	for _, check := range w.checks {
		check()
	}
}
