package kafka

import (
	"context"
	"fmt"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// kind serves one kind of resource.
type kind interface {
	read(context.Context, *cluster, provider.Query) ([]resource.Live, error)
	check(context.Context, *writer, []provider.Change) []error
	apply(context.Context, *writer, []provider.Change) []provider.Result
}

func (p *Provider) kind(name string) (kind, error) {
	switch name {
	case resource.Topic.Name:
		return topics{p}, nil
	case resource.BrokerConfig.Name:
		return brokerConfigs{p}, nil
	case resource.Principal.Name:
		return principals{p}, nil
	}
	return nil, provider.Refusal(fmt.Sprintf("a Kafka cluster has no resources of kind %s", name))
}

// byKind hands each kind its items, and returns the answers in the order of the items.
func byKind[Item, Answer any](p *Provider, items []Item, kindOf func(Item) string,
	serve func(kind, []Item) []Answer, fail func(Item, error) Answer,
) []Answer {
	places := map[string][]int{}
	for i, item := range items {
		places[kindOf(item)] = append(places[kindOf(item)], i)
	}
	if k, err := p.kind(kindOf(items[0])); err == nil && len(places) == 1 {
		return serve(k, items) // with no copies of a large call
	}
	answers := make([]Answer, len(items))
	for name, own := range places {
		if _, err := p.kind(name); err != nil {
			for _, i := range own {
				answers[i] = fail(items[i], err)
			}
		}
	}
	for _, described := range resource.Kinds() {
		own := make([]Item, len(places[described.Name]))
		for n, i := range places[described.Name] {
			own[n] = items[i]
		}
		if k, err := p.kind(described.Name); err == nil && len(own) > 0 {
			for n, answer := range serve(k, own) {
				answers[places[described.Name][n]] = answer
			}
		}
	}
	return answers
}

// serveChanges is byKind for a writer, which it connects first.
func serveChanges[Answer any](ctx context.Context, p *Provider, w *writer, changes []provider.Change,
	serve func(kind, context.Context, *writer, []provider.Change) []Answer, fail func(provider.Change, error) Answer,
) (answers []Answer) {
	if len(changes) == 0 {
		return nil
	}
	// A write is never retried blindly, so it must not meet a connection that died while idle.
	defer p.pool.close(func(l line) bool { return l.lane == writeLane })

	var err error
	if w.cluster, err = p.survey(ctx); err != nil {
		for _, change := range changes {
			answers = append(answers, fail(change, err))
		}
		return answers
	}
	return byKind(p, changes, func(c provider.Change) string { return c.Kind },
		func(k kind, own []provider.Change) []Answer { return serve(k, ctx, w, own) }, fail)
}

func notAttempted(change provider.Change, err error) provider.Result {
	j := &job{Change: &change, result: provider.Result{After: resource.Live{Unreadable: err.Error()}}}
	j.report(err, j.fields()...)
	return j.result
}
