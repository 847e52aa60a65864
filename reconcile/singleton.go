package reconcile

import "topicsync/reconcile/resource"

func isSingleton(key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	return kind != nil && kind.Singleton
}

// asWritten is the word that a file with the resource's definition must hold.
func asWritten(key resource.Key) string {
	if isSingleton(key) {
		return key.Kind
	}
	return key.Name
}
