package main

import (
	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
)

func (a *app) statusCommand() *cobra.Command {
	return a.withTeamFlag(&cobra.Command{
		Use:   "status",
		Short: "Show where each cluster stands now, read live",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, c, err := a.open()
			if err != nil {
				return err
			}
			defer c.Close()
			return a.showResult(render.Status, render.Result{Report: a.ofTeam(c.Plan(cmd.Context(), reconcile.Options{Cluster: a.cluster}))})
		},
	})
}
