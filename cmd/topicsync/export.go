package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/cmd/topicsync/internal/disk"

	"github.com/spf13/cobra"
)

func (a *app) exportCommand() *cobra.Command {
	var dir string
	var profiles bool
	cmd := &cobra.Command{
		Use:   "export --dir PATH",
		Short: "Write a cluster's resources as definitions, never over a file",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if dir == "" {
				return usageError(cmd, errors.New("--dir is needed: the root of a checkout, or a new folder"))
			}
			return a.export(cmd.Context(), dir, profiles)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "write under `PATH`, as if it were the root of a checkout")
	cmd.Flags().BoolVar(&profiles, "profiles", false, "draw the settings that definitions repeat into a few profiles")
	return cmd
}

func (a *app) export(ctx context.Context, dir string, profiles bool) error {
	cfg, c, err := a.open()
	if err != nil {
		return err
	}
	defer c.Close()
	clusters := a.chosenClusters(cfg)
	if len(clusters) > 1 {
		return fmt.Errorf("export reads one cluster. Add --cluster with one of: %s", strings.Join(clusters, ", "))
	}
	files, problems, err := c.Export(ctx, clusters[0], profiles)
	if err != nil {
		return err
	}
	root := disk.CheckoutRoot(dir, a.chosenPaths(cfg))
	onDisk := map[string][]byte{}
	for name, content := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q cannot be a file's name here. Exclude that resource, and export again", name)
		}
		onDisk[filepath.Join(root, name)] = content
	}
	written, err := disk.WriteNewFiles(onDisk)
	if err != nil {
		return err
	}
	problems = slices.Concat(a.warnings, problems)
	a.showProblems(problems)
	if err := a.printer().Files(written, problems); err != nil {
		return err
	}
	if !allWell(problems) {
		return exitFailed
	}
	return nil
}
