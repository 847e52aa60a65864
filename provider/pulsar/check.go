package pulsar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// checking is one Check. Its changes are judged as if made together, in Apply's order.
type checking struct {
	*reading
	changes map[resource.Key]*attempt
}

// Check has no trial to ask Pulsar for. It foresees the refusals that follow from a resource's policies,
// and from other resources: a missing parent, remaining children, connected clients.
func (p *Provider) Check(ctx context.Context, changes []provider.Change) []error {
	ctx, a := p.beginAssessing(ctx, nil)
	defer a.giveUp(nil)
	c := checking{&a.reading, map[resource.Key]*attempt{}}
	for _, change := range changes {
		c.changes[change.Key] = &attempt{Provider: p, Change: change, kind: resource.KindNamed(change.Kind), live: change.Before}
	}
	return few.Map(changes, func(change provider.Change) error {
		switch {
		case change.Deletes() && change.Kind == topicKind:
			return a.checkUnused(ctx, change)
		case change.Deletes():
			return p.checkEmpty(ctx, change.Key, c.deletes)
		case change.Kind == tenantKind:
			return provider.ErrUnchecked
		case !change.Creates():
			return cmp.Or(c.checkPolicies(ctx, c.changes[change.Key]), provider.ErrUnchecked)
		}
		return c.checkCreation(ctx, c.changes[change.Key])
	})
}

func (c checking) creates(key resource.Key) bool {
	return c.changes[key] != nil && c.changes[key].Creates()
}
func (c checking) deletes(key resource.Key) bool {
	return c.changes[key] != nil && c.changes[key].Deletes()
}

func (c checking) checkCreation(ctx context.Context, a *attempt) error {
	verdict := provider.ErrUnchecked // the parent may itself be refused
	if !c.creates(parentOf(a.Key)) {
		verdict = c.checkParent(ctx, a.Key)
	}
	// A second try at a refused creation comes with no definition. It needs only the parent, since policies are written afterwards.
	if a.Declared == nil || verdict != nil && !errors.Is(verdict, provider.ErrUnchecked) {
		return verdict
	}
	return cmp.Or(c.checkPolicies(ctx, a), verdict)
}

func (p *Provider) checkParent(ctx context.Context, key resource.Key) error {
	parent := parentOf(key)
	err := p.api.Get(ctx, pathOf(parent), new(any))
	if admin.IsMissing(err) {
		return provider.Refusal(fmt.Sprintf("%s does not exist. Define or restore it, and this is created after it.", parent))
	}
	return err
}

// checkEmpty cannot be sure while there are children that are about to go.
func (p *Provider) checkEmpty(ctx context.Context, key resource.Key, going func(resource.Key) bool) error {
	children, err := p.children(ctx, key)
	if err != nil || len(children) == 0 {
		return err
	}
	var names []string
	for _, child := range slices.DeleteFunc(resource.SortedKeys(children), going) {
		names = append(names, child.Name)
	}
	if len(names) == 0 {
		return provider.ErrUnchecked
	}
	return provider.Refusal(fmt.Sprintf("it still holds %s, and nothing is deleted by force. It is deleted once it is empty.", impact.Few(names)))
}

func (a *assessing) checkUnused(ctx context.Context, change provider.Change) error {
	t, err := a.topic(ctx, change.Key, change.Before.Fields)
	if err != nil {
		return err
	}
	return t.CheckUnused(ctx)
}
