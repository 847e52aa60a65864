package plan

import (
	"strings"
	"testing"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

const retention = "config.retention.ms"

var (
	orders = resource.Key{Kind: "Topic", Name: "orders"}
	noon   = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

// fields reads "retention.ms=7d partitions=3".
func fields(text string) resource.Fields {
	all := resource.Fields{}
	for pair := range strings.FieldsSeq(text) {
		name, written, _ := strings.Cut(pair, "=")
		if resource.Topic.Known(name) == nil && name != resource.Exists {
			name = resource.ConfigPrefix + name
		}
		if canonical, err := resource.Topic.Field(name).Parse(written); err == nil && resource.Topic.Field(name).Type == resource.Duration {
			written = canonical
		}
		all[name] = written
	}
	return all
}

func values(text string) resource.Values {
	all := resource.Values{}
	for name, v := range fields(text) {
		if all[name] = resource.Of(v); v == "" {
			all[name] = resource.Value{}
		}
	}
	return all
}

// topic is an input whose three sides are spelt as for fields.
func topic(git, declared, echoed, live string) Input {
	return Input{
		Key:        orders,
		Definition: &resource.Definition{Key: orders, File: "orders.yaml", Fields: fields(git)},
		Entry:      (&Entry{ID: "id-1", File: "orders.yaml", Declared: fields(declared), Echoed: fields(echoed)}).Tidy(),
		Live: resource.Live{
			Found: true, ID: "id-1", Fields: fields(live),
			Inherited: fields("retention.ms=7d cleanup.policy=delete segment.ms=7d min.cleanable.dirty.ratio=0.5"),
		},
		Defaults: Defaults{OnDrift: resource.Propose},
		Now:      noon,
	}
}

// obey is a broker that does just as it is told.
func obey(in Input, step Step) provider.Result {
	after := in.Live
	after.Fields, after.Uneven, after.Leftover = cloned(in.Live.Fields), nil, ""
	for name, v := range step.Set {
		after.Fields.Put(name, v)
	}
	if v, ok := step.Set[resource.Exists]; ok {
		after.Found, after.ID = v == resource.Present, "id-new"
		delete(after.Fields, resource.Exists)
	}
	return provider.Result{After: after}
}

// pass plans and applies, and returns the next pass's input.
func pass(in Input) (Input, Step) {
	step := Decide(in)
	next := step
	if len(step.Set) > 0 {
		result := obey(in, step)
		next = Settle(in, step, result)
		in.Live = result.After
	}
	in.Entry = next.Entry
	return in, step
}

// requireQuiet checks that a pass would neither write nor change the record.
func requireQuiet(t *testing.T, in Input) {
	t.Helper()
	if in.Entry == nil && in.Definition == nil {
		return
	}
	if step := Decide(in); len(step.Set) > 0 || step.Entry != in.Entry || len(step.Events) > 0 {
		t.Errorf("the next pass is not quiet: writes %v, events %v\nentry %+v\nwas   %+v", step.Set, step.Events, step.Entry, in.Entry)
	}
}
