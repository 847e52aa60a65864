package document

import (
	"maps"
	"reflect"
	"slices"
)

// Same compares meaning, which lines are no part of.
func Same(a, b *Document) bool {
	return a.Key == b.Key && SameScope(a, b) && SameLayer(&a.Base, &b.Base) &&
		maps.EqualFunc(a.Overrides, b.Overrides, SameLayer) && maps.EqualFunc(a.ByKind, b.ByKind, SameLayer)
}

// SameScope compares the clusters and the ConfigMaps that two documents name.
func SameScope(a, b *Document) bool {
	return slices.Equal(a.Clusters, b.Clusters) && a.ToolCluster == b.ToolCluster && slices.Equal(a.ConfigMaps, b.ConfigMaps)
}

// SameLayer compares meaning too. Either layer may be nil.
func SameLayer(a, b *Layer) bool {
	if a == nil || b == nil {
		return a == b
	}
	return maps.Equal(a.Fields, b.Fields) && maps.EqualFunc(a.Nulls, b.Nulls, func(int, int) bool { return true }) &&
		(a.Failure == nil) == (b.Failure == nil) && a.Profile == b.Profile && slices.Equal(a.AlsoIgnored, b.AlsoIgnored) && reflect.DeepEqual(a.managing, b.managing)
}
