package reconcile

import "topicsync/reconcile/resource"

func isSingleton(key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	return kind != nil && kind.Singleton
}
