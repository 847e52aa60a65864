package manifest

import (
	"maps"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var topicctlACLs = &aclShape{
	list: spec(aclsKey), kind: inResource("type"), name: inResource("name"), pattern: inResource("patternType"),
	principal: inResource("principal"), host: inResource("host"), permission: inResource("permission"),
	prefixed: "prefixed", spell: capitalised,
}

// topicctlACL is a document with the ACLs of any number of principals. It is a part of each.
var topicctlACL = &format{
	tool: "topicctl", read: readTopicctlACL, acls: topicctlACLs, parts: topicctlACLParts,
	place: func(string) (yamldoc.Path, string) { return nil, "" },
}

var topicctlACLParts = &partFormat{
	kinds:  []*resource.Kind{resource.Principal},
	signs:  []string{aclsKey, "principal", resource.Principal.Name, "KafkaUser"},
	holds:  func(string) bool { return false }, // a new entry goes into the first document
	revise: dropTopicctlACLs,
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
	return root.Get("meta") != nil && root.Get(topicctlACLs.list...) != nil
}

// readTopicctlACL gives up at any error, since the entry that has it could be any principal's.
func readTopicctlACL(r *reader, o object) *document {
	r.isPart, r.kind = true, resource.Principal
	shared := &document{}
	r.layer = &shared.base
	layoutOf([]yamldoc.Path{{"meta"}, topicctlACLs.list}).check(r, o.Node, nil)
	readWanted(r, shared, o, yamldoc.Path{"meta", "cluster"})
	if labels := o.Get("meta", "labels"); labels != nil {
		readOurs(r, labels.Entries)
	}
	byName := map[string]*document{}
	topicctlACLs.items(r, o.Node, func(_, line int, item aclItem) {
		if err := resource.Principal.CheckName(item.principal); err != nil {
			r.fail(line, "%v", err)
		} else if byName[item.principal] == nil {
			byName[item.principal] = new(*shared)
			byName[item.principal].Key = principalKey(item.principal)
		}
		if doc := byName[item.principal]; doc != nil {
			item.addTo(r, &doc.base, line)
		}
	})
	switch names := sortedKeys(byName); {
	case shared.base.failure != nil:
		return nil
	case len(names) == 0:
		r.skipped = "it lists no ACLs"
		return shared
	default:
		for _, name := range names[1:] {
			r.siblings = append(r.siblings, byName[name])
		}
		return byName[names[0]]
	}
}

func dropTopicctlACLs(d draft, part *document, changes resource.Values) (resource.Values, error) {
	left := maps.Clone(changes)
	for _, field := range changes.Names() {
		if acl, ok := resource.ParseACL(field); ok && part.base.mentions(field) && !changes[field].IsSet {
			if err := (aclList{aclShape: topicctlACLs, draft: d, owner: part.Name}).drop(acl, false); err != nil {
				return nil, err
			}
			delete(left, field)
		}
	}
	return left, nil
}
