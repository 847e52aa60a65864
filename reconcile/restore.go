package reconcile

import (
	"context"
	"slices"
	"strings"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// checkRestore makes sure that each name means one resource, since a restore can discard data.
func (r *Reconciler) checkRestore(ctx context.Context, opts Options) (Report, bool) {
	if len(opts.Restore) == 0 {
		return Report{}, true
	}
	report, ok := r.run(ctx, Options{Cluster: opts.Cluster, Ref: opts.Ref, Dir: opts.Dir, Rebind: opts.Rebind}, false), true
	for _, name := range opts.Restore {
		var defined bool
		var troubled, kinds []string
		exact := slices.ContainsFunc(report.Resources, func(res Resource) bool { return names(name, res.Key) })
		for _, res := range report.Resources {
			meant := names(name, res.Key) || !exact && res.Matches(name)
			if defined = defined || meant; meant && res.Status != plan.InSync && res.Status != plan.Unmanaged {
				troubled, kinds = append(troubled, res.Cluster), append(kinds, res.Kind+"/"+res.Name)
			}
		}
		switch troubled = slices.Compact(troubled); {
		case !defined:
			report.fail("--restore: nothing named %q is defined, so nothing was done. topicsync status lists the names.", name)
		case len(troubled) > 1:
			report.fail("--restore: %q differs on %s, so nothing was done. Choose one with --cluster.", name, strings.Join(troubled, " and "))
		case len(kinds) > 1 && exact:
			report.fail("--restore: %q could mean %s, so nothing was done. Give one of those.", name, strings.Join(kinds, " or "))
		default:
			continue
		}
		ok = false
	}
	if !ok {
		report.Summary = Summary{}
		for i, res := range report.Resources {
			report.Resources[i].undone = res.Action != plan.None || res.Status == plan.Pending
		}
		report.finish()
	}
	return report, ok
}

// names reports whether what was given to --restore is the resource's very name. It may start with the kind and a slash.
func names(given string, key resource.Key) bool {
	return given == key.Name || given == key.Kind+"/"+key.Name
}

// patternsIn leaves out what is some resource's name, such as User:*, and so means that one alone.
func (p *pass) patternsIn(given []string) []string {
	return slices.DeleteFunc(slices.Clone(given), func(name string) bool {
		isNamed := func(key resource.Key, _ record.Item) bool { return names(name, key) }
		for _, cluster := range p.source.Names() {
			for key := range p.Catalog.For(cluster).Definitions {
				if names(name, key) {
					return true
				}
			}
		}
		return len(p.record.All().Select(isNamed)) > 0
	})
}

func (p *pass) restores(key resource.Key) bool {
	return slices.ContainsFunc(p.opts.Restore, func(given string) bool { return names(given, key) }) || slices.ContainsFunc(p.restoring, key.Matches)
}
