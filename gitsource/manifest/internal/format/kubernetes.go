package format

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

// api is one tool's group of Kubernetes-style documents. Each has a file of its own and a row in apis.
type api struct {
	// current is an apiVersion to suggest. Every version of its group is read.
	current string
	// kinds holds the format of each kind that is read.
	kinds map[string]*document.Format
	// optIn holds those that are read only where they have an annotation of ours.
	optIn map[string]*document.Format
	// skipped holds the reason for each kind that is known and is not read.
	skipped map[string]string
}

var versionPattern = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

func (a *api) group() string {
	group, _, _ := strings.Cut(a.current, "/")
	return group
}

func (a *api) kindNames() []string { return slices.Sorted(maps.Keys(a.kinds)) }

func apiOf(apiVersion string) *api {
	group, version, _ := strings.Cut(apiVersion, "/")
	for _, a := range apis {
		if a.group() == group && versionPattern.MatchString(version) {
			return a
		}
	}
	return nil
}

// IsToolKind reports whether only the tools that are read are likely to have a kind of that name.
func IsToolKind(kind string) bool {
	return (strings.HasPrefix(kind, "Kafka") || strings.HasPrefix(kind, "Pulsar")) &&
		slices.ContainsFunc(apis, func(a *api) bool { return a.kinds[kind] != nil })
}

func kubernetesFormat(o document.Object) *document.Format {
	a := apiOf(o.APIVersion)
	switch {
	case a == nil:
		return mistakenVersion(o)
	case a.kinds[o.KindName] != nil:
		return a.kinds[o.KindName]
	case a.optIn[o.KindName] != nil && hasOurAnnotations(o):
		return a.optIn[o.KindName]
	case a.skipped[o.KindName] != "":
		return nil
	}
	return a.mistakenKind(o)
}

// mistakenKind tells a typo from one of the tool's many other kinds, for which it returns nil.
func (a *api) mistakenKind(o document.Object) *document.Format {
	line, kinds := o.LineOf("kind"), a.kindNames()
	remedy := "Use one of: " + strings.Join(kinds, ", ")
	switch {
	case o.KindName == "":
		return refusal(line, "this document has no kind. %s", remedy)
	case strings.HasSuffix(o.KindName, "List") && a.kinds[strings.TrimSuffix(o.KindName, "List")] != nil:
		if items := o.Get("items"); items != nil && (items.Null || items.Kind == yamldoc.List) {
			return nil
		}
		return refusal(line, "this %s has no list of items. Add one, under items", o.KindName)
	case advice.IsTypo(o.KindName, kinds...) || slices.ContainsFunc(kinds, func(kind string) bool { return differByPrefix(kind, o.KindName) }),
		hasOurAnnotations(o), o.Get("spec", "partitions") != nil, a.hasKindShapedLike(o):
		return refusal(line, "%s is not a kind that topicsync reads in %s. %s", advice.Shown(o.KindName), a.group(), advice.Or(o.KindName, kinds, remedy))
	}
	return nil
}

// hasKindShapedLike reports whether one kind has every key of an object's spec. A single key says too little.
func (a *api) hasKindShapedLike(o document.Object) bool {
	body := o.Get("spec")
	return body != nil && len(body.Entries) > 1 && slices.ContainsFunc(a.kindNames(), func(kind string) bool {
		return !slices.ContainsFunc(body.Entries, func(e yamldoc.Entry) bool { return a.kinds[kind].Layout["spec"][e.Key.Text] == nil })
	})
}

// differByPrefix holds for Topic and KafkaTopic, which other tools' kinds make easy to mix up.
func differByPrefix(a, b string) bool {
	return strings.HasSuffix(advice.Fold(a), advice.Fold(b)) || strings.HasSuffix(advice.Fold(b), advice.Fold(a))
}

// mistakenVersion tells a typo from an unknown tool's apiVersion, for which it returns nil.
func mistakenVersion(o document.Object) *document.Format {
	line := o.LineOf("apiVersion")
	for _, a := range apis {
		if a.resembles(o.APIVersion) && advice.IsTypo(strings.TrimSuffix(o.KindName, "List"), a.kindNames()...) {
			return refusal(line, "%s is not an apiVersion that topicsync reads. Did you mean %s?", advice.Shown(o.APIVersion), a.current)
		}
	}
	switch version := o.Get("apiVersion"); {
	case IsToolKind(o.KindName) && version != nil && document.IsTemplate(version):
		return refusal(line, "%s", yamldoc.TemplateMessage)
	case IsToolKind(o.KindName) && !strings.Contains(o.APIVersion, "."), hasOurAnnotations(o):
		return refusal(line, "%s is not an apiVersion that topicsync reads, and this looks like a definition. Use one of: %s",
			advice.Shown(o.APIVersion), strings.Join(currentVersions(), ", "))
	}
	return nil
}

// resembles reports whether an apiVersion is a few letters from the group, or is under its vendor's domain and no longer.
func (a *api) resembles(apiVersion string) bool {
	group, _, _ := strings.Cut(strings.TrimSpace(apiVersion), "/")
	ours, theirs := strings.Split(a.group(), "."), strings.Split(strings.ToLower(group), ".")
	vendor := ours[len(ours)-2]
	return advice.IsTypo(group, a.group()) || strings.HasPrefix(group, a.group()) ||
		len(theirs) > 1 && len(theirs) <= len(ours) && theirs[len(theirs)-2] == vendor && !slices.Contains(sharedDomains, vendor)
}

// sharedDomains are those under which other products have kinds of the same names.
var sharedDomains = []string{"crossplane", "ibm"}

func currentVersions() []string {
	var versions []string
	for _, a := range apis {
		versions = append(versions, a.current)
	}
	return versions
}
