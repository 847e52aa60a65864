package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/disk"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

func (a *app) planCommand() *cobra.Command {
	var options reconcile.Options
	var detailed bool
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Show what a pass would do, and change nothing",
		Example: "  topicsync plan --dir .          # the files in this checkout, committed or not\n  topicsync plan --ref my-branch",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Dir != "" && options.Ref != "" {
				return usageError(cmd, errors.New("--dir and --ref each say which definitions to plan. Give one"))
			}
			options.Cluster, options.AskBroker = a.cluster, true
			if err := checkOverrides(cmd, options); err != nil {
				return usageError(cmd, err)
			}
			return a.plan(cmd.Context(), options, detailed)
		},
	}
	cmd.Flags().StringVar(&options.Dir, "dir", "", "plan the definitions in the checkout at `PATH`")
	cmd.Flags().StringVar(&options.Ref, "ref", "", "plan the definitions at `REF`: a branch, tag or commit")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 when there are changes or drift")
	addOverrides(cmd, &options)
	return a.withTeamFlag(cmd)
}

func (a *app) plan(ctx context.Context, options reconcile.Options, detailed bool) error {
	cfg, c, err := a.open()
	if err != nil {
		return err
	}
	defer c.Close()
	if err := checkCluster(cfg, "--rebind", options.Rebind); err != nil {
		return err
	}
	if options.Dir != "" {
		root, discard, err := disk.CheckoutToPlan(options.Dir, a.chosenPaths(cfg), func(message string) {
			a.warnings = append(a.warnings, resource.Problem{Severity: resource.Warning, Message: message})
		})
		if err != nil {
			return err
		}
		defer discard()
		options.Dir = root
	}
	report := a.ofTeam(c.Plan(ctx, options))
	if err := a.showResult(render.Plan, render.Result{Report: report}); err != nil {
		return err
	}
	if detailed && report.HasChanges() {
		return exitChanges
	}
	return nil
}
