package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/notify"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
)

func (a *app) syncCommand() *cobra.Command {
	options := reconcile.Options{WaitForLease: true}
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Make one pass: apply Git's changes, and propose the cluster's",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Cluster = a.cluster
			if err := checkOverrides(cmd, options); err != nil {
				return usageError(cmd, err)
			}
			return a.sync(cmd.Context(), options)
		},
	}
	addOverrides(cmd, &options)
	return cmd
}

// addOverrides adds the flags that let one pass do what it otherwise would not. plan has them too, to show what that is.
func addOverrides(cmd *cobra.Command, options *reconcile.Options) {
	cmd.Flags().StringArrayVar(&options.Restore, "restore", nil, "give Git's values to the resources whose name matches `PATTERN`, even where that discards data (repeatable)")
	cmd.Flags().IntVar(&options.AllowDeletes, "allow-deletes", 0, "allow up to `N` deletions in this pass, in place of maxDeletes")
	cmd.Flags().StringVar(&options.Rebind, "rebind", "", "accept that this `CLUSTER` was replaced, and rebuild it from Git")
	cmd.Flags().BoolVar(&options.Now, "now", false, "go through a freeze, and do not wait for the cluster that goes first")
}

func checkOverrides(cmd *cobra.Command, options reconcile.Options) error {
	switch {
	case cmd.Flags().Changed("allow-deletes") && options.AllowDeletes < 1:
		return errors.New("--allow-deletes takes a number from 1 up. To forbid deletions, set maxDeletes: 0")
	case slices.Contains(options.Restore, ""):
		return errors.New("--restore needs a name or a pattern")
	case options.Rebind != "" && options.Cluster != "" && options.Rebind != options.Cluster:
		return fmt.Errorf("--rebind %s and --cluster %s name different clusters", options.Rebind, options.Cluster)
	}
	return nil
}

func (a *app) sync(ctx context.Context, options reconcile.Options) error {
	cfg, c, err := a.open()
	if err != nil {
		return err
	}
	defer c.Close()
	if err := checkCluster(cfg, "--rebind", options.Rebind); err != nil {
		return err
	}
	report := c.Sync(ctx, options)
	if ctx.Err() == nil {
		notifier := notify.New(cfg.NotifyURLs(), cfg.PublicURL, cfg.CacheDir, c, a.log)
		notifier.Note(report)
		defer notifier.Send()
	}
	return a.showResult(render.Sync, render.Result{Report: report})
}
