package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// everyone is the principal whose ACLs apply to all users.
const everyone = resource.UserType + "*"

// principalJob is a change to a principal, by the requests that it takes.
type principalJob struct {
	*job
	additions, removals []binding
	quotas              resource.Values
}

// principalBatch is one call's changes to principals.
type principalBatch struct {
	principals
	w    *writer
	jury *jury
	jobs []*principalJob
}

func (k principals) newBatch(w *writer, changes []provider.Change) *principalBatch {
	b := &principalBatch{principals: k, w: w, jury: &jury{cluster: w.cluster, members: w.reachable}}
	for _, change := range changes {
		j := &principalJob{job: &job{Change: &change}, quotas: resource.Values{}}
		for _, field := range change.Set.Names() {
			if err := j.take(w.cluster, field); err != nil {
				j.report(err, field)
			}
		}
		b.jobs = append(b.jobs, j)
	}
	return b
}

// take files a field under its request, or says why there is none.
func (j *principalJob) take(c *cluster, field string) error {
	acl, isACL := resource.ParseACL(field)
	switch value := j.Set[field]; {
	case j.Before.Unreadable != "":
		return errors.New("not sent, since the principal is unreadable: " + j.Before.Unreadable)
	case isACL && (!c.supports(kmsg.CreateACLs, aclVersion) || !c.supports(kmsg.DeleteACLs, aclVersion)):
		return errNoACLs
	case isACL && value.IsSet:
		j.additions = append(j.additions, binding{j.Name, acl})
	case isACL:
		j.removals = append(j.removals, binding{j.Name, acl})
	case resource.Principal.Known(field) == nil:
		return provider.Refusal("a principal has no field " + field)
	case !c.supports(kmsg.AlterClientQuotas, 0):
		return errNoQuotas
	default:
		j.quotas[field] = value
	}
	return nil
}

// apply removes no ACL until every addition shows on every broker, so
// that a client whose grant is replaced never goes without one.
func (k principals) apply(ctx context.Context, w *writer, changes []provider.Change) []provider.Result {
	b := k.newBatch(w, changes)
	b.confirmQuotas(ctx) // first, since the brokers disagree for a while about what has just been sent
	b.sendACLs(ctx, createACLs, b.additions())
	b.sendQuotas(ctx)
	b.readBack(ctx)
	if removals := b.removals(); len(removals) > 0 {
		b.sendACLs(ctx, deleteACLs, removals)
		b.readBack(ctx)
	}
	results := make([]provider.Result, len(b.jobs))
	for i, j := range b.jobs {
		results[i] = j.result
	}
	return results
}

// check has no dry run for an ACL, so it asks for the right to write one.
func (k principals) check(ctx context.Context, w *writer, changes []provider.Change) []error {
	b := k.newBatch(w, changes)
	b.sendQuotas(ctx)
	rights, noRight := w.clusterRights(ctx)
	if noRight == nil && !slices.Contains(rights, "alter") {
		noRight = provider.Refusal("topicsync may not change ACLs. Grant Alter on the cluster")
	}
	verdicts := make([]error, len(b.jobs))
	for i, j := range b.jobs {
		if verdicts[i] = j.setback(j.Set.Names()); verdicts[i] == nil && len(j.additions)+len(j.removals) > 0 {
			verdicts[i] = noRight
		}
	}
	return verdicts
}

// additions are in an order that is safe to stop in: our own grants, which the
// rest may need, then the denials, which the other grants may be limited by.
func (b *principalBatch) additions() (all []binding) {
	for _, j := range b.jobs {
		all = append(all, j.additions...)
	}
	self := b.config.self()
	rank := func(a binding) int {
		if a.Deny {
			return 1
		} else if a.principal == self {
			return 0
		}
		return 2
	}
	slices.SortStableFunc(all, func(x, y binding) int { return rank(x) - rank(y) })
	return all
}

// removals returns the grants and then the denials, but for those that a missing addition was to replace.
func (b *principalBatch) removals() []binding {
	var ours error
	for _, j := range b.jobs {
		if j.Name == b.config.self() {
			ours = j.setback(fieldsOf(j.additions))
		}
	}
	var grants, denials []binding
	for _, j := range b.jobs {
		missing := j.setback(fieldsOf(j.additions))
		if j.Name == everyone {
			missing = cmp.Or(missing, ours)
		}
		for _, removal := range j.removals {
			switch {
			case missing != nil:
				// A refusal stays one, so that the next pass does not send this alone.
				j.report(fmt.Errorf("%w. No ACL is removed until the new ones are there", missing), removal.Field())
			case removal.Deny:
				denials = append(denials, removal)
			default:
				grants = append(grants, removal)
			}
		}
	}
	return append(grants, denials...)
}

func fieldsOf(bindings []binding) []string {
	fields := make([]string, len(bindings))
	for i, b := range bindings {
		fields[i] = b.Field()
	}
	return fields
}

func (b *principalBatch) sendACLs(ctx context.Context, request func([]binding) operation, bindings []binding) {
	outcomes := b.w.run(ctx, request(bindings))
	byName := make(map[string]*principalJob, len(b.jobs))
	for _, j := range b.jobs {
		byName[j.Name] = j
	}
	for _, sent := range bindings {
		byName[sent.principal].report(outcomes[sent.String()], sent.Field())
	}
}

// confirmQuotas gives up those that a hand has overtaken. An ACL has no value to overwrite.
func (b *principalBatch) confirmQuotas(ctx context.Context) {
	if !slices.ContainsFunc(b.jobs, func(j *principalJob) bool { return len(j.quotas) > 0 }) || !b.w.stale(ctx) {
		return
	}
	b.jury.poll(ctx)
	for _, j := range b.jobs {
		now, _ := b.jury.verdict(j.Name)
		for field := range j.quotas {
			if err := j.Overtaken(field, now); err != nil {
				j.report(err, field)
				delete(j.quotas, field)
			}
		}
	}
}

func (b *principalBatch) sendQuotas(ctx context.Context) {
	quotas := map[string]resource.Values{}
	for _, j := range b.jobs {
		if len(j.quotas) > 0 {
			quotas[j.Name] = j.quotas
		}
	}
	outcomes := b.w.run(ctx, b.w.alterQuotas(quotas))
	for _, j := range b.jobs {
		j.report(outcomes[j.Name], j.quotas.Names()...)
	}
}

// readBack waits until every broker shows what was acknowledged, for as long as more keeps showing.
func (b *principalBatch) readBack(ctx context.Context) {
	var pause backoff
	left, progressed := b.awaited(), time.Now()
	for left > 0 {
		started := time.Now()
		b.jury.poll(ctx)
		for _, j := range b.jobs {
			if len(j.awaited) > 0 {
				j.result.After, _ = b.jury.verdict(j.Name)
				j.awaited = slices.DeleteFunc(j.awaited, j.echoes)
			}
		}
		if now := b.awaited(); now < left {
			left, progressed = now, time.Now()
		}
		patient := time.Since(progressed) < b.waits.existence || time.Now().Before(b.busyUntil)
		if left > 0 && (!patient || sleep(ctx, max(pause.next(), min(time.Since(started), time.Second))) != nil) {
			b.giveUp(time.Since(progressed))
			return
		}
	}
}

func (b *principalBatch) awaited() (fields int) {
	for _, j := range b.jobs {
		fields += len(j.awaited)
	}
	return fields
}

func (j *principalJob) echoes(field string) bool {
	after := j.result.After
	return after.Unreadable+after.WhyUnread(field) == "" && resource.Principal.Field(field).Equal(after.Fields.Get(field), j.Set[field])
}

func (b *principalBatch) giveUp(waited time.Duration) {
	for _, j := range b.jobs {
		awaited := j.awaited
		j.awaited = nil
		for _, field := range awaited {
			if reason := j.result.After.Unreadable + j.result.After.WhyUnread(field); reason != "" {
				j.report(errors.New("the broker accepted it, but it could not be read back: "+reason), field)
			} else {
				j.report(fmt.Errorf("the broker accepted it, but did not show it within %s", waited.Round(time.Second)), field)
			}
		}
	}
}
