package main

import (
	"errors"

	"github.com/spf13/cobra"

	"topicsync/reconcile/resource"
)

func (a *app) accessCommand() *cobra.Command {
	var at moment
	cmd := &cobra.Command{
		Use:     "access NAME",
		Short:   "Show who can do what on a topic, or what a principal or role can do",
		Example: "  topicsync access payments.settled\n  topicsync access User:billing --at 2031-05-04",
		Args:    atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "" {
				return usageError(cmd, errors.New("name a topic, a principal or a role"))
			}
			_, c, err := a.open()
			if err != nil {
				return err
			}
			defer c.Close()
			answer := c.Access(cmd.Context(), a.cluster, args[0], at.Time)
			return a.showAnswer(answer.Problems, func(problems []resource.Problem) error { return a.printer().Access(answer, problems) })
		},
	}
	cmd.Flags().Var(&at, "at", "answer from the record, as of this `TIME`: "+momentForms)
	return cmd
}
