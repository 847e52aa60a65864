package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Check definitions offline",
		Long: "Check definitions offline. The files and folders given are checked together, with no configuration.\n" +
			"With none, it checks this checkout: for the configuration's clusters, if there is one.",
		RunE: func(_ *cobra.Command, paths []string) error {
			report, err := a.validate(paths)
			if err != nil {
				return err
			}
			return a.showResult(render.Validate, validationResult(report))
		},
	}
}

func (a *app) validate(paths []string) (*manifest.Report, error) {
	if len(paths) > 0 {
		return a.validatePaths(paths)
	}
	file, err := config.Find(a.configFile)
	if errors.Is(err, config.ErrNotFound) {
		return a.validatePaths([]string{"."})
	}
	cfg, problems := config.LoadOffline(file, &a.secrets)
	if cfg == nil {
		return nil, problemList(problems)
	}
	a.warnings = problems
	if err := checkCluster(cfg, "--cluster", a.cluster); err != nil {
		return nil, err
	}
	return a.validateCheckout(cfg)
}

func (a *app) validatePaths(paths []string) (*manifest.Report, error) {
	files, err := gatherFiles(paths)
	if err != nil {
		return nil, err
	}
	report, err := manifest.Check(files.tree())
	if err != nil {
		return nil, err
	}
	files.restoreNames(report)
	if a.cluster != "" {
		report.Definitions = definitionsOn(a.cluster, report.Definitions)
	}
	return report, nil
}

// definitionsOn keeps each definition as one cluster would get it.
func definitionsOn(cluster string, all []manifest.Resolved) []manifest.Resolved {
	type place struct {
		resource.Key
		file string
	}
	named := map[place]bool{}
	var kept []manifest.Resolved
	for _, wanted := range []string{cluster, ""} {
		for _, def := range all {
			if def.Cluster == wanted && (wanted != "" || !named[place{def.Key, def.File}]) {
				named[place{def.Key, def.File}], def.Cluster = wanted != "", cluster
				kept = append(kept, def)
			}
		}
	}
	slices.SortStableFunc(kept, func(a, b manifest.Resolved) int { return a.Compare(b.Key) })
	return kept
}

func (a *app) validateCheckout(cfg *config.Config) (*manifest.Report, error) {
	paths := a.chosenPaths(cfg)
	roots := []string{checkoutRoot(".", paths), filepath.Dir(cfg.File), cfg.Repo.URL}
	if !exists(filepath.Join(roots[0], ".git")) && exists(filepath.Join(cfg.Repo.URL, ".git")) {
		// This folder is no checkout, and the configured repository is one.
		slices.Reverse(roots)
	}
	found := slices.IndexFunc(roots, func(root string) bool { return holdsAny(root, paths) })
	if found < 0 {
		return nil, fmt.Errorf("%s puts definitions in %s, and there is no such folder here. Run validate in the checkout, or name the files or folders to check",
			cfg.File, strings.Join(slices.Compact(paths), ", "))
	}
	tree, err := manifest.Dir(roots[found])
	if err != nil {
		return nil, err
	}
	// Every cluster is loaded, since a definition may name any of them.
	var clusters []manifest.Cluster
	for _, name := range cfg.ClusterNames() {
		clusters = append(clusters, manifest.Cluster{Name: name, Broker: resource.Kafka, Path: cfg.Clusters[name].Path})
	}
	catalog, err := new(manifest.Loader).Load(tree, clusters)
	if err != nil {
		return nil, err
	}
	report := catalog.Report()
	if a.cluster != "" {
		report.Definitions = definitionsOn(a.cluster, report.Definitions)
	}
	return report, nil
}

// validationResult calls a valid definition pending, since no cluster was asked about it.
func validationResult(report *manifest.Report) render.Result {
	result := render.Result{Report: reconcile.Report{Problems: report.Problems}, Skipped: report.Skipped}
	for _, def := range report.Definitions {
		res := reconcile.Resource{Cluster: def.Cluster, Key: def.Key, File: def.File, Line: def.Line, Status: plan.Pending, Action: plan.None}
		switch {
		case def.Invalid != nil:
			res.Status, res.Message = plan.Blocked, def.Invalid.Message
			result.Summary.Blocked++
		case def.Unmanaged:
			res.Status = plan.Unmanaged
		}
		for _, field := range slices.Sorted(maps.Keys(def.Fields)) {
			res.Fields = append(res.Fields, plan.Diff{Field: field, Git: def.Fields.Get(field)})
		}
		result.Resources = append(result.Resources, res)
	}
	if len(result.Resources)+len(result.Problems) == 0 {
		result.Problems = []resource.Problem{{Severity: resource.Warning,
			Message: "no definitions were found. They are .yaml, .yml or .json files with a kind, such as kind: Topic"}}
	}
	return result
}
