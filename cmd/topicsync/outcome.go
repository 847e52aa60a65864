package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// exitCode is the error of a command that has already shown its result.
type exitCode int

const (
	exitFailed  exitCode = 1
	exitChanges exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func allWell(problems []resource.Problem) bool { return reconcile.Report{Problems: problems}.OK() }

func (a *app) ofTeam(report reconcile.Report) reconcile.Report {
	if a.team == "" {
		return report
	}
	return report.OfTeam(a.team)
}

// showResult prints a command's report, and fails unless all is well.
func (a *app) showResult(view render.View, result render.Result) error {
	result.Problems = slices.Concat(a.warnings, result.Problems)
	if err := a.printer().Result(view, result); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	if !result.OK() {
		return exitFailed
	}
	return nil
}

// showAnswer prints the result of a command that gives no report, and fails unless all is well.
func (a *app) showAnswer(problems []resource.Problem, show func([]resource.Problem) error) error {
	problems = slices.Concat(a.warnings, problems)
	a.showProblems(problems)
	if err := show(problems); err != nil || allWell(problems) {
		return err
	}
	return exitFailed
}

// showFailure explains an error on stderr, and still gives scripts the object that they asked for.
func (a *app) showFailure(cmd *cobra.Command, args []string, err error) {
	problems, listed := errors.AsType[failure.Problems](err)
	if !listed {
		message := strings.Join(strings.Fields(a.secrets.Hide(err.Error())), " ")
		problems = failure.Problems{{Severity: resource.Error, Message: message}}
	}
	a.showProblems(problems)

	// A bad flag stops cobra before it gets to the flags after it.
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.VarP(&a.output, "output", "o", "")
	_ = flags.Parse(args)

	// The failure is on stderr already, so a broken stdout needs no second message.
	views := map[string]render.View{"plan": render.Plan, "sync": render.Sync, "status": render.Status, "validate": render.Validate}
	printer := a.printer()
	switch view, reports := views[cmd.Name()]; {
	case reports && printer.Format != render.Text:
		_ = printer.Report(view, reconcile.Report{Problems: problems})
	case cmd.Name() == "history" && printer.Format == render.JSON:
		_ = printer.History(nil, problems)
	case (cmd.Name() == "pause" || cmd.Name() == "resume") && printer.Format == render.JSON:
		_ = printer.Paused(reconcile.Paused{}, problems)
	case cmd.Name() == "access" && printer.Format == render.JSON:
		_ = printer.Access(reconcile.Access{}, problems)
	case cmd.Name() == "codeowners" && printer.Format == render.JSON:
		_ = printer.File("", "", problems)
	case cmd.Name() == "unused" && printer.Format == render.JSON:
		_ = printer.Unused(nil, "", problems)
	case cmd.Name() == "import" && printer.Format == render.JSON:
		_ = printer.Imported(nil, nil, problems)
	case slices.Contains([]string{"export", "init"}, cmd.Name()) && printer.Format == render.JSON:
		_ = printer.Files(nil, problems)
	}
}

// showProblems writes to stderr, as log lines where a machine is reading it.
func (a *app) showProblems(problems []resource.Problem) {
	if a.logFormat.value != "json" {
		render.Printer{Out: a.stderr, Colour: wantsColour(a.stderr)}.Problems(problems)
		return
	}
	log := a.newLogger()
	for _, problem := range problems {
		if problem.Severity == resource.Error {
			log.Error(problem.String())
		} else {
			log.Warn(problem.String())
		}
	}
}
