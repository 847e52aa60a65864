package credential

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/kafka/internal/permission"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

const toWrite = "Alter on the cluster"

// attempt is a change to one user. Whichever field changes, the password is set afresh.
type attempt struct {
	wire.Attempt
	user string
	// upsert is nil for a deletion.
	upsert *kmsg.AlterUserSCRAMCredentialsRequestUpsertion
	err    error
}

func mechanismAfter(change provider.Change) mechanism {
	return mechanismNamed(cmp.Or(change.Set[resource.Mechanism].Text, change.Before.Fields[resource.Mechanism]))
}

// Check can only ask for the right, since Kafka has no way to try the write.
func (k *Kind) Check(ctx context.Context, w *wire.Writer, changes []provider.Change) []error {
	var err error
	if may, told := permission.MayAlterCluster(ctx, w.Cluster); !told {
		err = provider.ErrUnchecked
	} else if !may {
		err = wire.Denial("topicsync may not change SCRAM users. Grant " + toWrite)
	}
	return slices.Repeat([]error{err}, len(changes))
}

// Apply sets each new password before it deletes the other mechanism's, so that a failure leaves the user with one.
func (k *Kind) Apply(ctx context.Context, w *wire.Writer, changes []provider.Change) []provider.Result {
	attempts := make([]*attempt, len(changes))
	few.Each(len(changes), func(i int) {
		a := &attempt{Attempt: wire.Attempt{Change: &changes[i]}, user: userOf(changes[i].Name)}
		attempts[i], a.err = a, k.prepare(a)
	})
	if w.Stale(ctx) {
		k.dropOvertaken(ctx, w, attempts)
	}
	send(ctx, w, attempts, func(a *attempt) bool { return a.upsert != nil }, func(r *kmsg.AlterUserSCRAMCredentialsRequest, a *attempt) {
		r.Upsertions = append(r.Upsertions, *a.upsert)
	})
	now := describe(ctx, w.Cluster, w.Controller())
	for _, m := range []mechanism{sha256Mechanism, sha512Mechanism} { // a request can name a user only once
		unwanted := func(a *attempt) bool {
			return now.users[a.user][m] != 0 && (a.upsert == nil || a.upsert.Mechanism != int8(m))
		}
		send(ctx, w, attempts, unwanted, func(r *kmsg.AlterUserSCRAMCredentialsRequest, a *attempt) {
			r.Deletions = append(r.Deletions, kmsg.AlterUserSCRAMCredentialsRequestDeletion{Name: a.user, Mechanism: int8(m)})
		})
	}
	k.readBack(ctx, w, attempts)
	results := make([]provider.Result, len(attempts))
	for i, a := range attempts {
		a.Report(a.err, a.Fields()...)
		results[i] = a.Result
	}
	return results
}

// prepare salts the password here, so that it is never sent.
func (k *Kind) prepare(a *attempt) error {
	if a.Deletes() {
		return nil
	}
	password, err := k.Password(a.user)
	if err != nil {
		return err
	} else if reason := k.Own.lockout(*a.Change, password); reason != "" { // the file may have changed since Veto
		return errors.New(reason)
	}
	m := mechanismAfter(*a.Change)
	a.upsert = &kmsg.AlterUserSCRAMCredentialsRequestUpsertion{Name: a.user, Mechanism: int8(m), Iterations: ownIterations, Salt: []byte(rand.Text())}
	a.upsert.SaltedPassword, err = m.salted(password, a.upsert.Salt)
	return err
}

// unfailed returns the attempts that are still going, and a Want for each.
func unfailed(all []*attempt) (attempts []*attempt, wanted []provider.Want) {
	for _, a := range all {
		if a.err == nil {
			attempts, wanted = append(attempts, a), append(wanted, provider.Want{Key: a.Key, Declared: a.Declared})
		}
	}
	return attempts, wanted
}

func (k *Kind) dropOvertaken(ctx context.Context, w *wire.Writer, all []*attempt) {
	attempts, wanted := unfailed(all)
	lives, _ := k.agree(ctx, w.Cluster, wanted)
	for i, a := range attempts {
		a.err = a.Overtaken(resource.PasswordVersion, lives[i])
	}
}

func send(ctx context.Context, w *wire.Writer, attempts []*attempt, chosen func(*attempt) bool, add func(*kmsg.AlterUserSCRAMCredentialsRequest, *attempt)) {
	byUser := map[string]*attempt{}
	op := wire.Operation{
		Permission: toWrite,
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterUserSCRAMCredentialsRequest()
			for _, name := range names {
				add(request, byUser[name])
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, result := range response.(*kmsg.AlterUserSCRAMCredentialsResponse).Results {
				answers[result.User] = wire.BrokerError(result.ErrorCode, result.ErrorMessage)
			}
		},
	}
	for _, a := range attempts {
		if a.err == nil && chosen(a) {
			byUser[a.user], op.Names = a, append(op.Names, a.user)
		}
	}
	for user, err := range w.Run(ctx, op) {
		byUser[user].err = err
	}
}

// readBack waits for every broker to show the very salt that was sent, so that no hand's is recorded as ours.
func (k *Kind) readBack(ctx context.Context, w *wire.Writer, all []*attempt) {
	for waiting, wanted := unfailed(all); len(waiting) > 0; {
		before := len(waiting)
		wire.Eventually(ctx, w.Waits.Existence, func() bool {
			lives, _ := k.agree(ctx, w.Cluster, wanted)
			for i, a := range waiting {
				a.Result.After = lives[i]
			}
			waiting, wanted = unfailed(slices.DeleteFunc(waiting, (*attempt).shows))
			return len(waiting) < before
		})
		if len(waiting) == before {
			break
		}
	}
	for _, a := range all {
		if a.err == nil && !a.shows() {
			a.err = errors.New(cmp.Or(a.Result.After.Unreadable, "the brokers accepted it, but do not show it"))
		} else if a.err == nil && a.upsert != nil {
			a.Result.After.Matches = map[string]bool{resource.PasswordVersion: true}
		}
	}
}

func (a *attempt) shows() bool {
	after := a.Result.After
	if a.upsert == nil {
		return !after.Found && after.Unreadable == ""
	}
	m := mechanism(a.upsert.Mechanism)
	sent := mark(map[mechanism]int32{m: ownIterations}, map[mechanism]string{m: base64.StdEncoding.EncodeToString(a.upsert.Salt)})
	return after.Found && strings.HasPrefix(sent, after.Fields[resource.PasswordVersion])
}
