package format

import (
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var topicctlACLs = &acl.Shape{
	List: spec(acl.Key), Kind: inResource("type"), Name: inResource("name"), Pattern: inResource("patternType"),
	Principal: inResource("principal"), Host: inResource("host"), Permission: inResource("permission"),
	Prefixed: "prefixed", SpellWord: capitalised,
}

// topicctlACL is a document with the ACLs of any number of principals. It is a part of each.
var topicctlACL = &document.Format{
	Tool: "topicctl", Read: readTopicctlACL, ACLs: topicctlACLs, Parts: topicctlACLParts, Refuses: topicctlRefuses,
	Place: func(string) (yamldoc.Path, string) { return nil, "" },
}

var topicctlACLParts = &document.PartFormat{
	Kinds:  []*resource.Kind{resource.Principal},
	Signs:  []string{acl.Key, "principal", resource.Principal.Name, "KafkaUser"},
	Holds:  func(string) bool { return false }, // a new entry goes into the first document
	Revise: dropTopicctlACLs,
}

func looksLikeTopicctlACL(root *yamldoc.Node) bool {
	if root.Get("kind") != nil {
		return false
	}
	for _, section := range root.Entries {
		for _, e := range section.Value.Entries {
			if e.Value.Get("0", "resource", "principal") != nil {
				return true
			}
		}
	}
	return root.Get("meta") != nil && root.Get(topicctlACLs.List...) != nil
}

// readTopicctlACL gives up at any error, since the entry that has it could be any principal's.
func readTopicctlACL(r *document.Reader, o document.Object) *document.Document {
	r.IsPart, r.Kind = true, resource.Principal
	shared := &document.Document{}
	r.Layer = &shared.Base
	document.LayoutOf([]yamldoc.Path{{"meta"}, topicctlACLs.List}).Check(r, o.Node, nil)
	readToolCluster(r, shared, o, yamldoc.Path{"meta", "cluster"})
	if labels := o.Get("meta", "labels"); labels != nil {
		readOurAnnotations(r, labels.Entries)
	}
	byName := map[string]*document.Document{}
	topicctlACLs.Each(r, o.Node, func(_, line int, item acl.Item) {
		if err := resource.Principal.CheckName(item.Principal); err != nil {
			r.Fail(line, "%v", err)
		} else if byName[item.Principal] == nil {
			byName[item.Principal] = new(*shared)
			byName[item.Principal].Key = resource.Key{Kind: resource.Principal.Name, Name: item.Principal}
		}
		if doc := byName[item.Principal]; doc != nil {
			item.AddTo(r, &doc.Base, line)
		}
	})
	switch names := slices.Sorted(maps.Keys(byName)); {
	case shared.Base.Failure != nil:
		return nil
	case len(names) == 0:
		r.Skipped = "it lists no ACLs"
		return shared
	default:
		for _, name := range names[1:] {
			r.Siblings = append(r.Siblings, byName[name])
		}
		return byName[names[0]]
	}
}

func dropTopicctlACLs(d document.Draft, part *document.Document, changes resource.Values) (resource.Values, error) {
	left := maps.Clone(changes)
	for _, field := range changes.Names() {
		if entry, ok := resource.ParseACL(field); ok && part.Base.Mentions(field) && !changes[field].IsSet {
			if err := topicctlACLs.Drop(d, part.Name, entry, false); err != nil {
				return nil, err
			}
			delete(left, field)
		}
	}
	return left, nil
}
