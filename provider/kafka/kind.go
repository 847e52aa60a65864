package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/credential"
	"topicsync/provider/kafka/internal/principal"
	"topicsync/provider/kafka/internal/settings"
	"topicsync/provider/kafka/internal/topic"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// kind serves one kind of resource, on the terms of provider.Provider. It lasts
// from one List to the next, so it may keep its listing for a quick read.
type kind interface {
	List(context.Context, *wire.Cluster) ([]resource.Key, error)
	Read(context.Context, *wire.Cluster, provider.Query) ([]resource.Live, error)
	Check(context.Context, *wire.Writer, []provider.Change) []error
	Apply(context.Context, *wire.Writer, []provider.Change) []provider.Result
}

type kinds struct {
	byName     map[string]kind
	topics     *topic.Kind
	principals *principal.Kind
}

func (p *Provider) newKinds() kinds {
	topics := &topic.Kind{Throttle: p.config.ReassignThrottle}
	principals := &principal.Kind{Self: p.self, Sees: topics.Listed}
	all := kinds{topics: topics, principals: principals, byName: map[string]kind{
		resource.Topic.Name:        topics,
		resource.Principal.Name:    principals,
		resource.BrokerConfig.Name: &settings.Kind{Roll: settings.RollConfig(p.config.Roll)},
	}}
	if p.credentials != nil {
		all.byName[resource.Credential.Name] = p.credentials
	}
	return all
}

func (p *Provider) newCredentials() *credential.Kind {
	if p.config.Passwords == nil {
		return nil
	}
	k := &credential.Kind{Password: p.config.Passwords}
	if p.signIn.mechanism != nil {
		k.Options = []kgo.Opt{kgo.Dialer(p.signIn.dial), kgo.ClientID(p.config.ClientID)}
	}
	if own := p.config.SASL; slices.Contains([]string{Plain, ScramSHA256, ScramSHA512}, strings.ToLower(own.Mechanism)) {
		k.Own = credential.Own{User: own.Username, Mechanism: own.Mechanism, Password: own.Password}
	}
	return k
}

func (k kinds) named(name string) kind {
	if served, ok := k.byName[name]; ok {
		return served
	}
	if kind := resource.KindNamed(name); kind != nil && kind.Setting != "" {
		return unserved{provider.Refusal(kind.Unconfigured())}
	}
	return unserved{provider.Refusal(fmt.Sprintf("a Kafka cluster has no resources of kind %s", name))}
}

// inOrder returns the kinds' names in the order of resource.Kinds.
func inOrder[V any](byName map[string]V) []string {
	rank := func(name string) int { return slices.Index(resource.Kinds(), resource.KindNamed(name)) }
	return slices.SortedFunc(maps.Keys(byName), func(a, b string) int { return rank(a) - rank(b) })
}

func kindOfWant(want provider.Want) string       { return want.Kind }
func kindOfChange(change provider.Change) string { return change.Kind }

// byKind serves the items a kind at a time, and returns the answers in the order of the items.
func byKind[Item, Answer any](items []Item, kindOf func(Item) string, serve func(kind string, own []Item) []Answer) []Answer {
	places := map[string][]int{}
	for i, item := range items {
		places[kindOf(item)] = append(places[kindOf(item)], i)
	}
	if len(places) == 1 {
		return serve(kindOf(items[0]), items) // with no copies of a large call
	}
	answers := make([]Answer, len(items))
	for _, name := range inOrder(places) {
		own := make([]Item, len(places[name]))
		for n, i := range places[name] {
			own[n] = items[i]
		}
		for n, answer := range serve(name, own) {
			answers[places[name][n]] = answer
		}
	}
	return answers
}

// unserved gives the same reason for everything that it is asked about.
type unserved struct{ reason error }

func (u unserved) List(context.Context, *wire.Cluster) ([]resource.Key, error) { return nil, u.reason }

func (u unserved) Read(_ context.Context, _ *wire.Cluster, query provider.Query) ([]resource.Live, error) {
	return slices.Repeat([]resource.Live{{Unreadable: u.reason.Error()}}, len(query.Wanted)), nil
}

func (u unserved) Check(_ context.Context, _ *wire.Writer, changes []provider.Change) []error {
	return slices.Repeat([]error{u.reason}, len(changes))
}

func (u unserved) Apply(_ context.Context, _ *wire.Writer, changes []provider.Change) (results []provider.Result) {
	for _, change := range changes {
		a := wire.Attempt{Change: &change, Result: provider.Result{After: resource.Live{Unreadable: u.reason.Error()}}}
		a.Report(u.reason, a.Fields()...)
		results = append(results, a.Result)
	}
	return results
}
