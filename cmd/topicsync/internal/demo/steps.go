package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/impact"
)

const (
	topic       = "orders"
	partitions  = 6
	file        = "topics/orders.yaml"
	day         = 24 * time.Hour
	quietPasses = 10

	definition = `kind: Topic
name: orders
partitions: 6
replicationFactor: 3
config:
  retention.ms: 7d # agreed with the billing team
`
)

var steps = []struct {
	title string
	take  func(*tourRun, context.Context) error
}{
	{"Commit a definition.", (*tourRun).commit},
	{"A pass creates the topic.", (*tourRun).deploy},
	{"During an incident, someone raises its retention by hand.", (*tourRun).changeByHand},
	{"The next pass leaves that fix in place, and proposes it to Git.", (*tourRun).propose},
	{"Merge the proposal. Git and the cluster agree again.", (*tourRun).merge},
	{"Later, a branch would cut retention to 4 days. The plan asks the broker what that would cost.", (*tourRun).planACut},
	{"Nobody merges that, and all is quiet.", (*tourRun).stayQuiet},
}

func (s *tourRun) commit(ctx context.Context) error {
	s.show("# " + file + "\n" + definition)
	return s.checkout.commit(ctx, file, definition, "Add the orders topic")
}

func (s *tourRun) deploy(ctx context.Context) error {
	if _, err := s.showPass(ctx, reconcile.Summary{Add: 1}); err != nil {
		return err
	}
	if s.broker.writes.Load() == 0 {
		return errors.New("the broker saw no write")
	}
	return s.broker.expect(ctx, 7*day)
}

func (s *tourRun) changeByHand(ctx context.Context) error {
	if err := alter(ctx, s.broker.Client, topic, "retention.ms", "30d"); err != nil {
		return err
	}
	s.show("retention.ms is now 2592000000 (30 days) on the broker. Git knows nothing of it.")
	return s.broker.expect(ctx, 30*day)
}

func (s *tourRun) propose(ctx context.Context) error {
	report, err := s.showPass(ctx, reconcile.Summary{Drifted: 1})
	if err != nil {
		return err
	}
	if len(report.Resources) != 1 || report.Resources[0].Review == nil {
		return errors.New("no drift branch was reported")
	}
	s.branch = report.Resources[0].Review.Branch
	if _, err := s.checkout.git(ctx, "fetch", "origin"); err != nil {
		return err
	}
	diff, err := s.checkout.git(ctx, "diff", "main", "origin/"+s.branch)
	if err != nil {
		return err
	}
	_, hunks, _ := strings.Cut(diff, "\n--- ")
	s.show("\nOn GitHub or Gitea, that branch is a pull request. Its diff:\n\n--- " + hunks)
	proposed, err := s.checkout.git(ctx, "show", "origin/"+s.branch+":"+file)
	if err != nil {
		return err
	}
	if proposed != strings.Replace(definition, "7d", "30d", 1) || strings.Count(diff, "diff --git") != 1 {
		return errors.New("the branch does not change just 7d to 30d")
	}
	return s.broker.expect(ctx, 30*day)
}

func (s *tourRun) merge(ctx context.Context) error {
	writes := s.broker.writes.Load()
	if err := s.checkout.run(ctx, []string{"merge", "--no-ff", "--no-edit", "origin/" + s.branch}, []string{"push"}); err != nil {
		return err
	}
	if _, err := s.showPass(ctx, reconcile.Summary{InSync: 1}); err != nil {
		return err
	}
	if s.broker.writes.Load() != writes {
		return errors.New("the merge caused a write to the broker")
	}
	s.show("The merge caused no write to the broker.")
	return s.broker.expect(ctx, 30*day)
}

func (s *tourRun) planACut(ctx context.Context) error {
	const messages, read = 5000, 100
	err := errors.Join(s.broker.fill(ctx, messages, 5*day, "billing", read), s.checkout.run(ctx, []string{"switch", "--create", "shorter"}))
	if err == nil {
		err = s.checkout.commit(ctx, file, strings.Replace(definition, "7d", "4d", 1), "Keep orders for 4 days")
	}
	if err = errors.Join(err, s.checkout.run(ctx, []string{"switch", "main"})); err != nil {
		return err
	}
	report := s.controller.Plan(ctx, reconcile.Options{Ref: "shorter"})
	if err := s.showReport("plan --ref shorter", render.Plan, report, reconcile.Summary{Change: 1}); err != nil {
		return err
	}
	if found := report.Resources[0].Impact; found == nil || !slices.Equal(found.Groups, []impact.Group{{Name: "billing", Unread: messages - read}}) {
		return fmt.Errorf("the plan's impact is %+v", found)
	}
	return s.broker.expect(ctx, 30*day)
}

func (s *tourRun) stayQuiet(ctx context.Context) error {
	writes := s.broker.writes.Load()
	before, err := s.checkout.git(ctx, "ls-remote", "origin")
	for i := 0; i < quietPasses && err == nil; i++ {
		err = expectSummary(s.controller.Sync(ctx, reconcile.Options{}), reconcile.Summary{InSync: 1})
	}
	if err != nil {
		return err
	}
	after, err := s.checkout.git(ctx, "ls-remote", "origin")
	if err != nil {
		return err
	}
	if after != before || s.broker.writes.Load() != writes {
		return errors.New("a pass wrote something though nothing had changed")
	}
	s.show(fmt.Sprintf("%d more passes wrote nothing to the broker or to Git.", quietPasses))
	return nil
}

func (s *tourRun) showPass(ctx context.Context, want reconcile.Summary) (reconcile.Report, error) {
	report := s.controller.Sync(ctx, reconcile.Options{})
	return report, s.showReport("sync", render.Sync, report, want)
}

func (s *tourRun) showReport(command string, view render.View, report reconcile.Report, want reconcile.Summary) error {
	var text strings.Builder
	printer := s.Printer
	printer.Out = &text
	if err := printer.Report(view, report); err != nil {
		return err
	}
	s.show("$ topicsync " + command + "\n" + text.String())
	return expectSummary(report, want)
}

func expectSummary(report reconcile.Report, want reconcile.Summary) error {
	if !report.OK() || report.Summary != want {
		return fmt.Errorf("the pass gave %+v with problems %v, not %+v", report.Summary, report.Problems, want)
	}
	return nil
}
