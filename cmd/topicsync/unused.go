package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

func (a *app) unusedCommand() *cobra.Command {
	var written string
	cmd := &cobra.Command{
		Use:   "unused",
		Short: "List the topics with no recent write and no active reader, largest first",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			idle, err := reconcile.ParseDuration(written)
			if err != nil {
				return usageError(cmd, fmt.Errorf("--for: %w", err))
			}
			_, c, err := a.open()
			if err != nil {
				return err
			}
			defer c.Close()
			topics, problems := c.Unused(cmd.Context(), a.cluster, idle)
			topics = slices.DeleteFunc(topics, func(t reconcile.UnusedTopic) bool { return a.team != "" && t.Team != a.team })
			return a.showAnswer(problems, func(all []resource.Problem) error { return a.printer().Unused(topics, written, all) })
		},
	}
	cmd.Flags().StringVar(&written, "for", "30d", "how long a topic has had no write, as a `DURATION`")
	return a.withTeamFlag(cmd)
}
