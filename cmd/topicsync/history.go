package main

import "github.com/spf13/cobra"

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "history [NAME]",
		Short: "Show what changed, when, and from which commit or pull request",
		Args:  atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := ""
			if len(args) > 0 {
				name = args[0]
			}
			_, c, err := a.open()
			if err != nil {
				return err
			}
			defer c.Close()
			events, err := c.History(cmd.Context(), a.cluster, name)
			if err != nil {
				return err
			}
			a.showProblems(a.warnings)
			return a.printer().History(events, a.warnings)
		},
	}
}
