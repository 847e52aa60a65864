package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

const (
	readOrders   = "acls.allow read topic orders"
	readRefunds  = "acls.allow read topic refunds"
	producerRate = "quotas.producer_byte_rate"
	mutationRate = "quotas.controller_mutation_rate"
	granted      = "=" + resource.ACLPresent
)

// fakeRig is a provider on kfake itself, which holds ACLs and quotas.
type fakeRig struct {
	rig
	fake *kfake.Cluster
}

func newFakeRig(t *testing.T, options ...kfake.Opt) fakeRig {
	fake := kfake.MustCluster(options...)
	t.Cleanup(fake.Close)
	return fakeRig{rig{T: t, p: connect(t, fake.ListenAddrs())}, fake}
}

// answer has every request of a type answered by a function, or by kfake if that returns nil.
func (r fakeRig) answer(key kmsg.Key, serve func(kmsg.Request) kmsg.Response) {
	r.fake.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.fake.KeepControl()
		response := serve(request)
		return response, nil, response != nil
	})
}

func (r fakeRig) principal(name string) resource.Live {
	r.Helper()
	lives, err := r.p.Read(r.Context(), provider.Query{Wanted: []provider.Want{{Key: principalKey(name)}}, Careful: true})
	if err != nil {
		r.Fatal(err)
	}
	return lives[0]
}

func principalKey(name string) resource.Key {
	return resource.Key{Kind: resource.Principal.Name, Name: name}
}

func changing(name string, assignments ...string) provider.Change {
	return provider.Change{Key: principalKey(name), Set: values(assignments...)}
}

func TestPrincipalsConformOnKfake(t *testing.T) {
	r := newFakeRig(t)
	providertest.Run(t, providertest.Target{Provider: r.p, Kind: resource.Principal, Prefix: "User:", ByHand: kafkatest.ByHand(t, r.fake.ListenAddrs())})
}

func TestEveryQuotaEntityIsListedUnderItsName(t *testing.T) {
	r := newFakeRig(t)
	for _, name := range []string{"User:a", "User:<default>", "ClientId:web", "ClientId:<default>", "User:a/ClientId:web", "User:<default>/ClientId:<default>"} {
		r.accepted(r.apply(changing(name, producerRate+"=5")))
		inventory, err := r.p.List(t.Context())
		r.equal([]any{name, err, slices.Contains(inventory.Keys, principalKey(name))}, []any{name, nil, true})
	}
}

func TestNothingIsRevokedUntilEveryAdditionShows(t *testing.T) {
	r := newFakeRig(t)
	r.accepted(r.apply(changing("User:a", readOrders+granted)))
	var mu sync.Mutex
	var order []string
	for _, key := range []kmsg.Key{kmsg.CreateACLs, kmsg.DescribeACLs, kmsg.DeleteACLs} {
		r.answer(key, func(kmsg.Request) kmsg.Response {
			mu.Lock()
			defer mu.Unlock()
			if len(order) == 0 || order[len(order)-1] != key.Name() {
				order = append(order, key.Name())
			}
			return nil
		})
	}
	results := r.applyAll(changing("User:a", readOrders), changing("User:b", readOrders+granted))
	r.equal([]int{len(r.accepted(results[0]).Fields), len(r.accepted(results[1]).Fields)}, []int{0, 1})
	r.equal(order, []string{"CreateACLs", "DescribeACLs", "DeleteACLs", "DescribeACLs"})
}

func TestNoRevocationFollowsAMissingAddition(t *testing.T) {
	for name, tc := range map[string]struct {
		code    int16
		refused bool
	}{"refused": {kerr.InvalidRequest.Code, true}, "failed": {kerr.UnknownServerError.Code, false}, "never shown": {0, false}} {
		t.Run(name, func(t *testing.T) {
			r := newFakeRig(t)
			r.applyAll(changing("User:a", readOrders+granted), changing("User:b", readOrders+granted))
			r.answer(kmsg.CreateACLs, func(request kmsg.Request) kmsg.Response {
				response := request.ResponseKind().(*kmsg.CreateACLsResponse)
				response.Results = []kmsg.CreateACLsResponseResult{{ErrorCode: tc.code}}
				return response
			})
			results := r.applyAll(changing("User:a", readOrders, readRefunds+granted), changing("User:b", readOrders))
			r.says(map[bool]map[string]string{true: results[0].Refused, false: results[0].Failed}[tc.refused][readOrders], "No ACL is removed until")
			r.equal(r.principal("User:a").Fields, resource.Fields{readOrders: resource.ACLPresent})
			r.equal(r.accepted(results[1]).Found, false)
		})
	}
}

func TestASectionThatIsDeclinedIsUnreadAndTheOtherWorks(t *testing.T) {
	for code, want := range map[int16]string{kerr.SecurityDisabled.Code: "has no authorizer", kerr.ClusterAuthorizationFailed.Code: "Grant Describe on the cluster"} {
		r := newFakeRig(t)
		r.answer(kmsg.DescribeACLs, func(request kmsg.Request) kmsg.Response {
			response := request.ResponseKind().(*kmsg.DescribeACLsResponse)
			response.ErrorCode = code
			return response
		})
		after := r.accepted(r.apply(changing("User:a", producerRate+"=5")))
		r.says(after.WhyUnread(readOrders), want)
		r.equal(after.Fields, resource.Fields{producerRate: "5"})
	}
}

func TestListSucceedsWhateverIsSaidOfPrincipals(t *testing.T) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.DescribeACLs.Int16(), -1)
	versions.SetMaxKeyVersion(kmsg.DescribeClientQuotas.Int16(), -1)
	without, hangsUp := newFakeRig(t, kfake.MaxVersions(versions), kfake.SeedTopics(1, "orders")), newFakeRig(t, kfake.SeedTopics(1, "orders"))
	hangsUp.fake.ControlKey(kmsg.DescribeACLs.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		hangsUp.fake.KeepControl()
		return nil, errors.New("hang up"), true
	})
	for _, r := range []fakeRig{without, hangsUp} {
		inventory, err := r.p.List(t.Context())
		r.equal([]any{err, slices.Contains(inventory.Keys, topicKey("orders"))}, []any{nil, true})
	}
	without.says(without.principal("User:a").WhyUnread(producerRate), "no API for quotas")
	hangsUp.says(hangsUp.principal("User:a").Unreadable, "reading ACLs")
}

func TestAPrincipalIsUnreadableWhileBrokersDisagree(t *testing.T) {
	r := newFakeRig(t)
	r.accepted(r.apply(changing("User:a", readOrders+granted)))
	r.answer(kmsg.DescribeACLs, func(request kmsg.Request) kmsg.Response {
		if r.fake.CurrentNode() == 2 {
			return request.ResponseKind()
		}
		return nil
	})
	r.says(r.principal("User:a").Unreadable, "brokers 0 and 2 disagree")
	r.equal(r.principal("User:b").Unreadable, "")
}

func TestManyACLsAreSentInBatchesAndStopWhenTold(t *testing.T) {
	r := newFakeRig(t)
	change := changing("User:a", readOrders)
	for i := range wire.WriteBatch + 1 {
		change.Set[fmt.Sprint("acls.allow read topic t", i)] = resource.Of(resource.ACLPresent)
	}
	asked := 0
	result := r.p.Apply(t.Context(), changes(change), func() error {
		if asked++; asked > 1 {
			return context.Canceled
		}
		return nil
	})[0]
	r.equal([]int{len(result.After.Fields), len(result.Failed)}, []int{wire.WriteBatch, 2})
}

func TestSignIn(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		fake := kfake.MustCluster(kfake.EnableSASL(), kfake.Superuser(mechanism, "me", "right"))
		t.Cleanup(fake.Close)
		password := "wrong"
		p, err := New(Config{Brokers: fake.ListenAddrs()[:1], SASL: SASL{Mechanism: mechanism, Username: "me", Password: func() (string, error) { return password, nil }}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Close)
		if _, err := p.List(t.Context()); err == nil {
			t.Errorf("%s took a wrong password", mechanism)
		}
		password = "right"
		if _, err := p.List(t.Context()); err != nil {
			t.Errorf("%s, after the password was rotated: %v", mechanism, err)
		}
	}
}

func TestAQuotaSetByHandWhileTheCallRanLongIsNotOverwritten(t *testing.T) {
	r := newFakeRig(t)
	change := changing("User:a", producerRate+"=5", readOrders+granted)
	r.accepted(r.apply(changing("User:a", producerRate+"=9")))
	r.p.client.Waits.Fresh = 0

	r.says(r.apply(change).Failed[producerRate], "changed outside Git")
	r.equal(r.principal("User:a").Fields, resource.Fields{producerRate: "9", readOrders: resource.ACLPresent})
}
