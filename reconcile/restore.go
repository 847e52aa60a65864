package reconcile

import (
	"context"
	"slices"
	"strings"

	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// checkRestore makes sure that each name means one resource, since a restore can discard data.
func (r *Reconciler) checkRestore(ctx context.Context, opts Options) (Report, bool) {
	report, ok := r.Plan(ctx, Options{Cluster: opts.Cluster}), true
	for _, name := range opts.Restore {
		var defined bool
		var troubled, kinds []string
		for _, res := range report.Resources {
			defined = defined || restores(name, res.Key)
			if restores(name, res.Key) && res.Status != plan.InSync && res.Status != plan.Unmanaged {
				troubled, kinds = append(troubled, res.Cluster), append(kinds, res.Kind+"/"+res.Name)
			}
		}
		switch troubled = slices.Compact(troubled); {
		case !defined:
			report.fail("--restore: nothing named %q is defined, so nothing was done. topicsync status lists the names.", name)
		case len(troubled) > 1:
			report.fail("--restore: %q differs on %s, so nothing was done. Choose one with --cluster.", name, strings.Join(troubled, " and "))
		case len(kinds) > 1:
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

// restores reports whether a name given to --restore means the resource. It may start with the kind and a slash.
func restores(given string, key resource.Key) bool {
	return given == key.Name || given == key.Kind+"/"+key.Name
}

func (o Options) restores(key resource.Key) bool {
	return slices.ContainsFunc(o.Restore, func(given string) bool { return restores(given, key) })
}
