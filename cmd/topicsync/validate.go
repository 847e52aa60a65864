package main

import (
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/disk"
	"topicsync/cmd/topicsync/internal/failure"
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
			checked, err := a.validate(paths)
			if problems, listed := errors.AsType[failure.Problems](err); listed {
				a.annotate(".", problems)
			}
			if err != nil {
				return err
			}
			a.annotate(".", a.warnings)
			checked.Problems = append(checked.Problems, checked.aboutTeams()...)
			a.annotate(checked.root, checked.Problems)
			return a.showResult(render.Validate, validationResult(checked.Report))
		},
	}
}

// annotate marks the lines on GitHub Actions, whose runner reads stderr too. So stdout holds only the result.
func (a *app) annotate(root string, problems []resource.Problem) {
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		render.Annotations(a.stderr, problems, root, os.Getenv("GITHUB_WORKSPACE"))
	}
}

// checkout is what validate has checked.
type checkout struct {
	*manifest.Report
	// root is the folder from which the report names its files. cfg is nil if none was used.
	root string
	cfg  *config.Config
}

func (a *app) validate(paths []string) (c checkout, err error) {
	file, err := config.Find(a.configFile)
	if len(paths) == 0 && errors.Is(err, config.ErrNotFound) {
		paths = []string{"."}
	}
	if c.root = "."; len(paths) > 0 {
		c.Report, err = a.validatePaths(paths)
		return c, err
	}
	if c.cfg, a.warnings = config.LoadOffline(file, &a.secrets); c.cfg == nil {
		return c, failure.Problems(a.warnings)
	}
	if err := checkCluster(c.cfg, "--cluster", a.cluster); err != nil {
		return c, err
	}
	if c.root, err = disk.FindCheckout(c.cfg, a.chosenPaths(c.cfg)); err == nil {
		c.Report, err = a.validateCheckout(c.cfg, c.root)
	}
	return c, err
}

func (a *app) validatePaths(paths []string) (*manifest.Report, error) {
	report, err := disk.Check(paths)
	if err != nil {
		return nil, err
	}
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

func (a *app) validateCheckout(cfg *config.Config, root string) (*manifest.Report, error) {
	tree, err := manifest.Dir(root)
	if err != nil {
		return nil, err
	}
	// Every cluster is loaded, since a definition may name any of them.
	var clusters []manifest.Cluster
	for _, name := range cfg.ClusterNames() {
		clusters = append(clusters, manifest.Cluster{Name: name, Broker: cfg.Clusters[name].Broker, Path: cfg.Clusters[name].Path})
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
		res := reconcile.Resource{Cluster: def.Cluster, Key: def.Key, Team: def.Team, File: def.File, Line: def.Line, Status: plan.Pending, Action: plan.None}
		switch {
		case def.Invalid != nil:
			res.Status, res.Message = plan.Blocked, def.Invalid.Message
			result.Summary.Blocked++
		case def.Breach != "":
			res.Status, res.Message = plan.Blocked, def.Breach
			result.Summary.Blocked++
		case def.Unmanaged:
			res.Status = plan.Unmanaged
		}
		for _, field := range slices.Sorted(maps.Keys(def.Fields)) {
			res.Fields = append(res.Fields, plan.Diff{Field: field, Git: def.Fields.Get(field)})
		}
		result.Resources = append(result.Resources, res)
	}
	if len(result.Resources)+len(result.Problems)+len(report.Teams) == 0 {
		result.Problems = []resource.Problem{{Severity: resource.Warning,
			Message: "no definitions were found. They are .yaml, .yml or .json files with a kind, such as kind: Topic"}}
	}
	return result
}
