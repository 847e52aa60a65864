package manifest

import (
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

// api is one tool's group of Kubernetes-style documents. Each has a file of its own and a row in apis.
type api struct {
	// current is an apiVersion to suggest. Every version of its group is read.
	current string
	// kinds holds the format of each kind that is read.
	kinds map[string]*format
	// optIn holds those that are read only where they have an annotation of ours.
	optIn map[string]*format
	// skipped holds the reason for each kind that is known and is not read.
	skipped map[string]string
}

var apis = []*api{strimzi, eventStreams, koperator, redpanda, confluent, jikkou, jikkouCore, crossplane, crossplaneNamespaced, pulsarOperator}

var versionPattern = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

func (a *api) group() string {
	group, _, _ := strings.Cut(a.current, "/")
	return group
}

func apiOf(apiVersion string) *api {
	group, version, _ := strings.Cut(apiVersion, "/")
	for _, a := range apis {
		if a.group() == group && versionPattern.MatchString(version) {
			return a
		}
	}
	return nil
}

// isToolKind reports whether only the tools that are read are likely to have a kind of that name.
func isToolKind(kind string) bool {
	return (strings.HasPrefix(kind, "Kafka") || strings.HasPrefix(kind, "Pulsar")) &&
		slices.ContainsFunc(apis, func(a *api) bool { return a.kinds[kind] != nil })
}

func kubernetesFormat(o object) *format {
	a := apiOf(o.apiVersion)
	switch {
	case a == nil:
		return mistakenVersion(o)
	case a.kinds[o.kind] != nil:
		return a.kinds[o.kind]
	case a.optIn[o.kind] != nil && o.hasOurAnnotations():
		return a.optIn[o.kind]
	case a.skipped[o.kind] != "":
		return nil
	}
	return a.mistakenKind(o)
}

// mistakenKind tells a slip from one of the tool's many other kinds, for which it returns nil.
func (a *api) mistakenKind(o object) *format {
	line, kinds := o.lineOf("kind"), sortedKeys(a.kinds)
	advice := "Use one of: " + strings.Join(kinds, ", ")
	switch {
	case o.kind == "":
		return refusal(line, "this document has no kind. %s", advice)
	case strings.HasSuffix(o.kind, "List") && a.kinds[strings.TrimSuffix(o.kind, "List")] != nil:
		if items := o.Get("items"); items != nil && (items.Null || items.Kind == yamldoc.List) {
			return nil
		}
		return refusal(line, "this %s has no list of items. Add one, under items", o.kind)
	case closest(o.kind, kinds, typo) != "" || slices.ContainsFunc(kinds, func(kind string) bool { return differByPrefix(kind, o.kind) }),
		o.hasOurAnnotations(), o.Get("spec", "partitions") != nil, a.hasKindShapedLike(o):
		return refusal(line, "%s is not a kind that topicsync reads in %s. %s", shown(o.kind), a.group(), advise(o.kind, kinds, advice))
	}
	return nil
}

// hasKindShapedLike reports whether one kind has every key of an object's spec. A single key says too little.
func (a *api) hasKindShapedLike(o object) bool {
	body := o.Get("spec")
	return body != nil && len(body.Entries) > 1 && slices.ContainsFunc(sortedKeys(a.kinds), func(kind string) bool {
		return !slices.ContainsFunc(body.Entries, func(e yamldoc.Entry) bool { return a.kinds[kind].layout["spec"][e.Key.Text] == nil })
	})
}

// differByPrefix holds for Topic and KafkaTopic, which other tools' kinds make easy to mix up.
func differByPrefix(a, b string) bool {
	return strings.HasSuffix(squash(a), squash(b)) || strings.HasSuffix(squash(b), squash(a))
}

// mistakenVersion tells a slip from an unknown tool's apiVersion, for which it returns nil.
func mistakenVersion(o object) *format {
	line := o.lineOf("apiVersion")
	for _, a := range apis {
		if a.resembles(o.apiVersion) && closest(strings.TrimSuffix(o.kind, "List"), sortedKeys(a.kinds), typo) != "" {
			return refusal(line, "%s is not an apiVersion that topicsync reads. Did you mean %s?", shown(o.apiVersion), a.current)
		}
	}
	switch version := o.Get("apiVersion"); {
	case isToolKind(o.kind) && version != nil && isTemplate(version):
		return refusal(line, "%s", yamldoc.TemplateMessage)
	case isToolKind(o.kind) && !strings.Contains(o.apiVersion, "."), o.hasOurAnnotations():
		return refusal(line, "%s is not an apiVersion that topicsync reads, and this looks like a definition. Use one of: %s",
			shown(o.apiVersion), strings.Join(currentVersions(), ", "))
	}
	return nil
}

// resembles reports whether an apiVersion is a few letters from the group, or is under its vendor's domain and no longer.
func (a *api) resembles(apiVersion string) bool {
	group, _, _ := strings.Cut(strings.TrimSpace(apiVersion), "/")
	ours, theirs := strings.Split(a.group(), "."), strings.Split(strings.ToLower(group), ".")
	vendor := ours[len(ours)-2]
	return closest(group, []string{a.group()}, typo) != "" || strings.HasPrefix(group, a.group()) ||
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
