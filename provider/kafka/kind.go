package kafka

import (
	"cmp"
	"context"
	"fmt"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// kind serves one kind of resource.
type kind interface {
	read(context.Context, *cluster, provider.Query) (map[resource.Key]resource.Live, error)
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

// byKind hands each kind its changes, and returns the answers in the order of the changes.
func byKind[T any](ctx context.Context, p *Provider, w *writer, changes []provider.Change,
	serve func(kind, context.Context, *writer, []provider.Change) []T, fail func(provider.Change, error) T,
) []T {
	if len(changes) == 0 {
		return nil
	}
	// A write is never retried blindly, so it must not meet a connection that died while idle.
	defer p.pool.close(func(l line) bool { return l.lane == writeLane })

	var unreachable error
	w.cluster, unreachable = p.survey(ctx)
	answers := make([]T, len(changes))
	places := map[string][]int{}
	for i, change := range changes {
		if _, err := p.kind(change.Kind); err != nil || unreachable != nil {
			answers[i] = fail(change, cmp.Or(err, unreachable))
		} else {
			places[change.Kind] = append(places[change.Kind], i)
		}
	}
	for _, described := range resource.Kinds() {
		var own []provider.Change
		for _, i := range places[described.Name] {
			own = append(own, changes[i])
		}
		if k, err := p.kind(described.Name); err == nil && len(own) > 0 {
			for n, answer := range serve(k, ctx, w, own) {
				answers[places[described.Name][n]] = answer
			}
		}
	}
	return answers
}

func notAttempted(change provider.Change, err error) provider.Result {
	j := &job{Change: change, result: provider.Result{After: resource.Live{Unreadable: err.Error()}}}
	j.report(err, j.fields()...)
	return j.result
}
