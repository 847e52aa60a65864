package provider

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// echo answers each question with the name that it is about.
type echo struct{ Provider }

func (echo) Assess(_ context.Context, stakes []Stake, ignored []string) (impacts []*impact.Impact) {
	for _, stake := range stakes {
		impacts = append(impacts, &impact.Impact{Unknown: stake.Name + ignored[0]})
	}
	return impacts
}

func (echo) Survey(_ context.Context, keys []resource.Key, ignored []string) (uses []*impact.Use) {
	for _, key := range keys {
		uses = append(uses, &impact.Use{Unknown: key.Name + ignored[0]})
	}
	return uses
}

func (echo) DiagnoseConnection(context.Context) []Finding { return []Finding{{Check: "connection"}} }

func (echo) DiagnosePermissions(_ context.Context, needs []Need) (findings []Finding) {
	for _, need := range needs {
		findings = append(findings, Finding{Check: need.Name})
	}
	return findings
}

func TestJoinAsksTheEndpointsThatCanAnswer(t *testing.T) {
	serving := func(name string) func(resource.Key) bool {
		return func(key resource.Key) bool { return key.Name == name }
	}
	all := Join(Endpoint{"", serving("a"), echo{}}, Endpoint{"plain", serving("b"), struct{ Provider }{}}, Endpoint{"registry", serving("c"), echo{}})
	c, b, a := resource.Key{Name: "c"}, resource.Key{Name: "b"}, resource.Key{Name: "a"}
	got := []any{
		all.(Assessor).Assess(t.Context(), []Stake{{Change: Change{Key: c}}, {Change: Change{Key: b}}, {Change: Change{Key: a}}}, []string{"*"}),
		all.(Assessor).Survey(t.Context(), []resource.Key{c, b, a}, []string{"*"}),
		all.(Diagnoser).DiagnoseConnection(t.Context()),
		all.(Diagnoser).DiagnosePermissions(t.Context(), []Need{{Key: c}, {Key: b}, {Key: a}}),
	}
	want := []any{
		[]*impact.Impact{{Unknown: "c*"}, nil, {Unknown: "a*"}},
		[]*impact.Use{{Unknown: "c*"}, nil, {Unknown: "a*"}},
		[]Finding{{Check: "connection"}, {Check: "registry connection"}},
		[]Finding{{Check: "a"}, {Check: "registry c"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
