package kafka

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

const (
	tombstones  = "config.delete.retention.ms"
	storageMode = "config.redpanda.storage.mode"
)

func TestRedpandasDefaultsComeAndGoWithoutDrift(t *testing.T) {
	for _, tc := range []struct {
		field, declared string
		defaults        []string
	}{
		{"config.write.caching", "", []string{"disabled", "false"}},
		{"config.write.caching", "true", []string{"disabled", "false"}},
		{tombstones, "", []string{"1000", "-1"}},
		{tombstones, "-1", []string{"1000", "-1"}},
		{storageMode, "", []string{"tiered", "unset"}},
		{storageMode, "tiered", []string{"tiered", "local"}},
	} {
		t.Run(tc.field+"="+tc.declared, func(t *testing.T) {
			r := newRig(t, kafkatest.NewRedpanda())
			in := plan.Input{Key: topicKey("orders"), Definition: &resource.Definition{Fields: resource.Fields{}}}
			in.Definition.Fields.Put(tc.field, resource.Value{Text: tc.declared, IsSet: tc.declared != ""})
			step := plan.Decide(in)
			in.Entry = plan.Settle(in, step, r.apply(provider.Change{Key: in.Key, Set: step.Set})).Entry
			for _, value := range tc.defaults {
				r.SetDefault(resource.ShortName(tc.field), value)
				lives, err := r.p.Read(t.Context(), provider.Query{Wanted: []provider.Want{{Key: in.Key, Declared: in.Definition.Fields}}, Careful: true})
				r.equal(err, nil)
				in.Live = lives[0]
				step = plan.Decide(in)
				r.equal([]any{value, step.Status, step.Diffs}, []any{value, plan.InSync, []plan.Diff{}})
				in.Entry = step.Entry
			}
		})
	}
}

func TestWhatRedpandaGivesEveryTopicIsNotOfferedForGit(t *testing.T) {
	r := newRig(t, kafkatest.NewRedpanda())
	r.Create("orders", 1, 3, nil)
	lives, err := r.p.Read(t.Context(), query(true, "orders"))
	if err != nil || lives[0].Fields[tombstones]+lives[0].Fields[storageMode] != "" {
		t.Errorf("got %v, %v", lives, err)
	}
}

func TestRedpandaIsLeftAloneUntilItHasAnID(t *testing.T) {
	service := kafkatest.Redpanda()
	service.ClusterID = "redpanda.initializing"
	if inventory, err := newRig(t, service).p.List(t.Context()); err == nil || !strings.Contains(err.Error(), "still starting") {
		t.Errorf("got %v, %v", inventory, err)
	}
}

func TestRedpandaIsSentNoQuotaThatItWouldRound(t *testing.T) {
	r := newFakeRig(t, kfake.ClusterID("redpanda.emulated"))
	result := r.apply(changing("ClientId:web", mutationRate+"=0.5", producerRate+"=5"))
	r.says(result.Refused[mutationRate], "whole number")
	r.equal(r.principal("ClientId:web").Fields, resource.Fields{producerRate: "5"})
}

func TestConfluentCloudsPrincipalsAreReadByEitherName(t *testing.T) {
	r := newFakeRig(t, kfake.ClusterID("lkc-abc12"))
	r.answer(kmsg.DescribeACLs, func(request kmsg.Request) kmsg.Response {
		principal := "User:123456"
		if filter := request.(*kmsg.DescribeACLsRequest).Principal; filter != nil && *filter == "UserV2:*" {
			principal = "User:sa-xyz"
		}
		response := request.ResponseKind().(*kmsg.DescribeACLsResponse)
		response.Resources = []kmsg.DescribeACLsResponseResource{{
			ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: "orders", ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
			ACLs: []kmsg.DescribeACLsResponseResourceACL{{Principal: principal, Host: "*", Operation: kmsg.ACLOperationRead, PermissionType: kmsg.ACLPermissionTypeAllow}},
		}}
		return response
	})
	for _, name := range []string{"User:sa-xyz", "User:123456"} {
		r.equal(r.principal(name).Fields, resource.Fields{readOrders: resource.ACLPresent})
	}
	inventory, err := r.p.List(t.Context())
	r.equal([]any{inventory.Keys, err}, []any{[]resource.Key{principalKey("User:sa-xyz"), {Kind: resource.BrokerConfig.Name}}, nil})
}

func TestASignInThatMSKRateLimitsIsTriedAgain(t *testing.T) {
	fake := kfake.MustCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "me", "secret"))
	t.Cleanup(fake.Close)
	p, err := New(Config{Brokers: fake.ListenAddrs(), SASL: SASL{Mechanism: "plain", Username: "me", Password: func() (string, error) { return "secret", nil }}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	r := fakeRig{rig{T: t, p: p}, fake}
	r.read("orders") // so that the write's connection is the next to be opened
	limited := 0
	r.answer(kmsg.SASLAuthenticate, func(request kmsg.Request) kmsg.Response {
		if limited++; limited > 1 {
			return nil
		}
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("[0a1b]: Too many connects")
		return response
	})
	r.equal(r.accepted(r.apply(creating("orders"))).Found, true)
}
