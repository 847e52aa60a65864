package render

import (
	"maps"
	"slices"
	"strings"

	"topicsync/reconcile"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// detail is one line about a resource, usually about one field.
type detail struct {
	text string
	// caution is shown beside it, and stands out.
	caution string
}

const discardsData = "can discard data"

func describe(res reconcile.Resource) []detail {
	if res.Action == plan.Create {
		return describeCreation(res)
	}
	if res.Action == plan.Restore && recreates(res) {
		text := "deleted outside Git, recreated"
		if res.Kind != resource.Connector.Name { // which keeps its offsets
			text += " empty"
		}
		return append([]detail{{text: text}}, describeCreation(res)...)
	}
	var details []detail
	for _, diff := range res.Fields {
		details = append(details, describeDiff(res, diff))
	}
	return details
}

func recreates(res reconcile.Resource) bool {
	return slices.ContainsFunc(res.Fields, func(diff plan.Diff) bool {
		return diff.Field == resource.Exists && diff.Git == resource.Present
	})
}

// describeCreation puts the resource's shape on one line, and each setting on its own.
func describeCreation(res reconcile.Resource) []detail {
	var shape []string
	var settings []detail
	for _, diff := range res.Fields {
		value := Human(res.Kind, diff.Field, diff.Git)
		switch {
		case diff.Field == resource.Exists, diff.Field == resource.SchemaText:
		case diff.Field == resource.Partitions && value == "1":
			shape = slices.Insert(shape, 0, "1 partition")
		case diff.Field == resource.Partitions:
			shape = slices.Insert(shape, 0, value+" partitions")
		case diff.Field == resource.ReplicationFactor:
			shape = append(shape, "replication factor "+value)
		case isEntry(res.Kind, diff.Field) && diff.Outcome != plan.Block:
			settings = append(settings, detail{text: resource.ShortName(diff.Field)})
		default:
			settings = append(settings, detail{text: resource.ShortName(diff.Field) + " " + value})
		}
	}
	if len(shape) == 0 {
		return settings
	}
	return append([]detail{{text: strings.Join(shape, ", ")}}, settings...)
}

func describeDiff(res reconcile.Resource, diff plan.Diff) detail {
	written := diff.Outcome == plan.Write || diff.Outcome == "" && res.Action != plan.None
	if diff.Field == resource.Exists {
		return describeExistence(res.Kind, diff, written)
	}
	name, git, live := resource.ShortName(diff.Field), Side(res.Kind, diff, diff.Git), Side(res.Kind, diff, diff.Live)
	d := detail{text: name + " is " + live + ", Git says " + git}
	switch {
	case diff.Field == resource.PasswordVersion && written:
		d.text = "its password is set from secretsDir, as version " + git
	case diff.Field == resource.PasswordVersion && diff.Outcome == plan.Drift:
		d.text = "its password was set outside Git"
	case diff.Field == resource.SchemaText && written:
		d.text = "a new version is registered"
	case diff.Field == resource.SchemaText:
		d.text = "its latest version is not Git's"
	case written && isEntry(res.Kind, diff.Field) && diff.Git.IsSet:
		d.text = "add " + name
	case written && isEntry(res.Kind, diff.Field):
		d.text = "remove " + name
	case written:
		d.text = name + " " + live + " → " + git
	}
	if diff.Discards && diff.Outcome != plan.Drift && (written || res.Status == plan.Blocked) {
		d.caution = discardsData
	} else if diff.HandDiscards {
		d.caution = "the hand change can discard data"
	}
	return d
}

func describeExistence(kind string, diff plan.Diff, written bool) detail {
	switch {
	case diff.Git == resource.Present && diff.Outcome == plan.Drift:
		return detail{text: "deleted outside Git"}
	case diff.Git == resource.Present:
		return detail{text: "not on the cluster"}
	case written && resource.KindNamed(kind).Setting != "":
		return detail{text: "removed from Git"}
	case written:
		return detail{text: "removed from Git", caution: "discards its data"}
	}
	return detail{text: "removed from Git, still on the cluster"}
}

func describeUndeclared(res reconcile.Resource) []detail {
	var details []detail
	for _, field := range slices.Sorted(maps.Keys(res.Undeclared)) {
		value := Human(res.Kind, field, res.Undeclared.Get(field))
		text := resource.ShortName(field) + " is " + value + ", an override that is not in Git"
		if isEntry(res.Kind, field) {
			text = resource.ShortName(field) + " is on the cluster and not in Git"
		}
		details = append(details, detail{text: text})
	}
	return details
}

func isEntry(kindName, field string) bool {
	kind := resource.KindNamed(kindName)
	return kind != nil && kind.Field(field).Entry
}

func (r row) stakes() []string { return Stakes(r.impact, r.mark == markDrift) }

// Stakes words an impact, which for drift is that of a restore.
func Stakes(i *impact.Impact, drift bool) (sentences []string) {
	if i == nil {
		return nil
	}
	if loss := i.Loss(func(name string) string { return name }); loss != "" && drift {
		sentences = append(sentences, "a restore "+loss)
	} else if loss != "" {
		sentences = append(sentences, loss)
	}
	if !i.LastWrite.IsZero() && len(sentences) > 0 {
		sentences = append(sentences, "last written to at "+moment(i.LastWrite))
	}
	return append(sentences, i.Consequences()...)
}
