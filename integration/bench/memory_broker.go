package main

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// memoryBroker is a provider that costs next to nothing. It only creates.
type memoryBroker map[resource.Key]resource.Live

func (m memoryBroker) List(context.Context) (provider.Inventory, error) {
	return provider.Inventory{ClusterID: "memory", Keys: slices.AppendSeq(make([]resource.Key, 0, len(m)), maps.Keys(m))}, nil
}

func (m memoryBroker) Read(_ context.Context, query provider.Query) ([]resource.Live, error) {
	lives := make([]resource.Live, len(query.Wanted))
	for i, want := range query.Wanted {
		lives[i] = m[want.Key]
	}
	return lives, nil
}

func (m memoryBroker) Check(_ context.Context, changes []provider.Change) []error {
	return make([]error, len(changes))
}

func (m memoryBroker) Apply(_ context.Context, changes []provider.Change, proceed func() error) []provider.Result {
	results := make([]provider.Result, len(changes))
	err := proceed()
	for i, change := range changes {
		switch {
		case err != nil:
			results[i].Failed = map[string]string{resource.Exists: err.Error()}
		case !change.Creates():
			results[i].Refused = map[string]string{resource.Exists: "this broker only creates"}
		default:
			live := resource.Live{Found: true, ID: strconv.Itoa(len(m)), Fields: resource.Fields{}}
			for field, value := range change.Set {
				live.Fields.Put(field, value)
			}
			delete(live.Fields, resource.Exists)
			m[change.Key], results[i].After = live, live
		}
	}
	return results
}

func (memoryBroker) Close() {}
