package reconcile

import (
	"context"
	"errors"
	"slices"

	"topicsync/reconcile/internal/lease"
)

// Notified returns the IDs that KeepNotified last kept in each cluster's record, as of the last fetch.
func (r *Reconciler) Notified() (map[string][]string, error) {
	r.running.Lock()
	defer r.running.Unlock()
	refs, err := r.cfg.Git.Cached()
	if err != nil {
		return nil, err
	}
	kept := map[string][]string{}
	for _, c := range r.clusters {
		if rec, err := c.store.Load(refs.Tips[c.store.Branch]); err == nil { // the pass reports one that cannot be read
			kept[c.Name] = rec.Notified
		}
	}
	return kept, nil
}

// KeepNotified saves in a cluster's record the IDs of what people have been told, so that a
// controller with no cache does not tell them again. It fails while another is writing.
func (r *Reconciler) KeepNotified(ctx context.Context, cluster string, ids []string) error {
	r.running.Lock()
	defer r.running.Unlock()
	chosen, errChoice := r.choose(cluster)
	refs, errRefs := r.cfg.Git.Cached()
	if err := errors.Join(errChoice, errRefs); err != nil {
		return err
	}
	store := &chosen[0].store
	rec, err := store.Load(refs.Tips[store.Branch])
	switch {
	case err != nil:
		return err
	case rec.Lease != nil && r.cfg.Clock.Now().Before(rec.Lease.Expires):
		return lease.ErrContended
	case refs.Head() == "" || len(rec.Damage) > 0:
		return errors.New("there is no sound record yet")
	}
	if rec.Notified = slices.Sorted(slices.Values(ids)); !rec.Unsaved() {
		return nil
	}
	return store.Save(ctx, rec, "Note what was notified", r.cfg.Clock.Now().UTC())
}
