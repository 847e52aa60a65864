package principal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// everyone is the principal whose ACLs apply to all users.
const everyone = resource.UserType + "*"

// attempt is a change to a principal, by the requests that it takes.
type attempt struct {
	wire.Attempt
	additions, removals []binding
	quotas              resource.Values
}

// batch is one call's changes to principals.
type batch struct {
	self     string
	w        *wire.Writer
	careful  *carefulReader
	attempts []*attempt
}

func (k *Kind) newBatch(w *wire.Writer, changes []provider.Change) *batch {
	b := &batch{self: k.Self(), w: w, careful: newCarefulReader(w.Cluster)}
	for _, change := range changes {
		a := &attempt{Attempt: wire.Attempt{Change: &change}, quotas: resource.Values{}}
		for _, field := range change.Set.Names() {
			if err := a.take(w.Cluster, field); err != nil {
				a.Report(err, field)
			}
		}
		b.attempts = append(b.attempts, a)
	}
	return b
}

// take files a field under its request, or says why there is none.
func (a *attempt) take(c *wire.Cluster, field string) error {
	acl, isACL := resource.ParseACL(field)
	switch value := a.Set[field]; {
	case a.Before.Unreadable != "":
		return errors.New("not sent, since the principal is unreadable: " + a.Before.Unreadable)
	case isACL && (!c.Supports(kmsg.CreateACLs, aclVersion) || !c.Supports(kmsg.DeleteACLs, aclVersion)):
		return errNoACLs
	case isACL && value.IsSet:
		a.additions = append(a.additions, binding{a.Name, acl})
	case isACL:
		a.removals = append(a.removals, binding{a.Name, acl})
	case resource.Principal.Known(field) == nil:
		return provider.Refusal("a principal has no field " + field)
	case !c.Supports(kmsg.AlterClientQuotas, 0):
		return errNoQuotas
	case c.Dialect.WholeQuotas && strings.Contains(value.Text, "."):
		return provider.Refusal(fmt.Sprintf("this broker would drop the fraction of %s. Give a whole number", value.Text))
	default:
		a.quotas[field] = value
	}
	return nil
}

// Apply removes no ACL until every addition shows on every broker, so
// that a client whose grant is replaced never goes without one.
func (k *Kind) Apply(ctx context.Context, w *wire.Writer, changes []provider.Change) []provider.Result {
	b := k.newBatch(w, changes)
	b.confirmQuotas(ctx) // first, since the brokers disagree for a while about what has just been sent
	b.sendACLs(ctx, createACLs, b.additions())
	b.sendQuotas(ctx)
	b.readBack(ctx)
	if removals := b.removals(); len(removals) > 0 {
		b.sendACLs(ctx, deleteACLs, removals)
		b.readBack(ctx)
	}
	results := make([]provider.Result, len(b.attempts))
	for i, a := range b.attempts {
		results[i] = a.Result
	}
	return results
}

// Check has no dry run for an ACL, so it asks for the right to write one.
func (k *Kind) Check(ctx context.Context, w *wire.Writer, changes []provider.Change) []error {
	b := k.newBatch(w, changes)
	b.sendQuotas(ctx)
	rights, noRight := clusterRights(ctx, w.Cluster)
	if noRight == nil && !slices.Contains(rights, "alter") {
		noRight = wire.Denial("topicsync may not change ACLs. Grant Alter on the cluster")
	}
	verdicts := make([]error, len(b.attempts))
	for i, a := range b.attempts {
		if verdicts[i] = a.FirstError(a.Set.Names()); verdicts[i] == nil && len(a.additions)+len(a.removals) > 0 {
			verdicts[i] = noRight
		}
	}
	return verdicts
}

// additions are in an order that is safe to stop in: our own grants, which the
// rest may need, then the denials, which the other grants may be limited by.
func (b *batch) additions() (all []binding) {
	for _, a := range b.attempts {
		all = append(all, a.additions...)
	}
	rank := func(a binding) int {
		if a.Deny {
			return 1
		} else if a.principal == b.self {
			return 0
		}
		return 2
	}
	slices.SortStableFunc(all, func(x, y binding) int { return rank(x) - rank(y) })
	return all
}

// removals returns the grants and then the denials, but for those that a missing addition was to replace.
func (b *batch) removals() []binding {
	var ours error
	for _, a := range b.attempts {
		if a.Name == b.self {
			ours = a.FirstError(fieldsOf(a.additions))
		}
	}
	var grants, denials []binding
	for _, a := range b.attempts {
		missing := a.FirstError(fieldsOf(a.additions))
		if a.Name == everyone {
			missing = cmp.Or(missing, ours)
		}
		for _, removal := range a.removals {
			switch {
			case missing != nil:
				// A refusal stays one, so that the next pass does not send this alone.
				a.Report(fmt.Errorf("%w. No ACL is removed until the new ones are there", missing), removal.Field())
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

func (b *batch) sendACLs(ctx context.Context, request func([]binding) wire.Operation, bindings []binding) {
	outcomes := b.w.Run(ctx, request(bindings))
	byName := make(map[string]*attempt, len(b.attempts))
	for _, a := range b.attempts {
		byName[a.Name] = a
	}
	for _, sent := range bindings {
		byName[sent.principal].Report(outcomes[sent.String()], sent.Field())
	}
}

// confirmQuotas gives up those that a hand has overtaken. An ACL has no value to overwrite.
func (b *batch) confirmQuotas(ctx context.Context) {
	if !slices.ContainsFunc(b.attempts, func(a *attempt) bool { return len(a.quotas) > 0 }) || !b.w.Stale(ctx) {
		return
	}
	b.careful.poll(ctx)
	for _, a := range b.attempts {
		now, _ := b.careful.live(a.Name)
		for field := range a.quotas {
			if err := a.Overtaken(field, now); err != nil {
				a.Report(err, field)
			}
		}
	}
}

func (b *batch) sendQuotas(ctx context.Context) {
	edits := wire.Edits{}
	for _, a := range b.attempts {
		edits[&a.Attempt] = a.quotas
	}
	b.w.Edit(ctx, edits, wire.Editor{
		Send: func(quotas map[string]resource.Values) map[string]error {
			return b.w.Run(ctx, alterQuotas(b.w, quotas))
		},
		Reread: func(names []string) map[string]resource.Live {
			b.careful.poll(ctx)
			lives := map[string]resource.Live{}
			for _, name := range names {
				lives[name], _ = b.careful.live(name)
			}
			return lives
		},
	})
}

// readBack waits until every broker shows what was acknowledged, for as long as more keeps showing.
func (b *batch) readBack(ctx context.Context) {
	var pause wire.Backoff
	left, progressed := b.awaited(), time.Now()
	for left > 0 {
		started := time.Now()
		b.careful.poll(ctx)
		for _, a := range b.attempts {
			if len(a.Awaited) > 0 {
				a.Result.After, _ = b.careful.live(a.Name)
				a.Awaited = slices.DeleteFunc(a.Awaited, a.echoes)
			}
		}
		if now := b.awaited(); now < left {
			left, progressed = now, time.Now()
		}
		patient := time.Since(progressed) < b.w.Waits.Existence || b.w.Busy()
		if left > 0 && (!patient || wire.Sleep(ctx, pause.After(started)) != nil) {
			b.giveUp(time.Since(progressed))
			return
		}
	}
}

func (b *batch) awaited() (fields int) {
	for _, a := range b.attempts {
		fields += len(a.Awaited)
	}
	return fields
}

func (a *attempt) echoes(field string) bool {
	after := a.Result.After
	return after.Unreadable+after.WhyUnread(field) == "" && resource.Principal.Field(field).Equal(after.Fields.Get(field), a.Set[field])
}

func (b *batch) giveUp(waited time.Duration) {
	for _, a := range b.attempts {
		awaited := a.Awaited
		a.Awaited = nil
		for _, field := range awaited {
			if reason := a.Result.After.Unreadable + a.Result.After.WhyUnread(field); reason != "" {
				a.Report(errors.New("the broker accepted it, but it could not be read back: "+reason), field)
			} else {
				a.Report(fmt.Errorf("the broker accepted it, but did not show it within %s", waited.Round(time.Second)), field)
			}
		}
	}
}
