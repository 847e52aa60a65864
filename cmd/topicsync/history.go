package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

func (a *app) historyCommand() *cobra.Command {
	var search reconcile.Search
	var since moment
	cmd := &cobra.Command{
		Use:     "history [PATTERN...]",
		Short:   "Show what changed, when, who wrote and approved it, and in which pull request",
		Example: "  topicsync history 'payments.*' --since 7d",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if cmd.Flags().Changed("limit") && search.Limit < 1 {
				return usageError(cmd, errors.New("--limit takes a number from 1 up"))
			}
			_, c, err := a.open()
			if err != nil {
				return err
			}
			defer c.Close()
			search.Cluster, search.Team, search.Since = a.cluster, a.team, since.Time
			search.Patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" })
			events, problems := c.Search(cmd.Context(), search)
			if len(events) == 0 && !allWell(problems) {
				return failure.Problems(problems)
			}
			return a.showAnswer(problems, func(all []resource.Problem) error { return a.printer().History(events, all) })
		},
	}
	cmd.Flags().Var(&since, "since", "go back only to this `TIME`: "+momentForms)
	cmd.Flags().IntVar(&search.Limit, "limit", 0, "show only the latest `N` events")
	return a.withTeamFlag(cmd)
}
