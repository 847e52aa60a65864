package kafka

import (
	"context"
	"net"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/kafkatest"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

func TestKfakeConforms(t *testing.T) {
	fake := kfake.MustCluster()
	t.Cleanup(fake.Close)
	providertest.Run(t, providertest.Target{
		Provider: connect(t, fake.ListenAddrs()), Kind: resource.Topic, ByHand: kafkatest.ByHand(t, fake.ListenAddrs()),
	})
}

var redpandaCases = []providertest.Case{
	{
		Name:     "remote write equals the cluster's default",
		Versions: []resource.Fields{{"config.redpanda.remote.write": "true", "config.redpanda.remote.delete": "true"}},
		Field:    "config.redpanda.remote.write", Value: resource.Of("false"),
	},
	{
		Name:     "overrides go back to their defaults",
		Versions: []resource.Fields{{"config.redpanda.remote.write": "false", "config.cleanup.policy": "compact"}, {}},
		Field:    "config.cleanup.policy", Value: resource.Of("compact"),
	},
	{
		Name: "a read replica is never reported and has its own partition count",
		Versions: []resource.Fields{
			{"config.redpanda.remote.readreplica": "bucket"},
			{"config.redpanda.remote.readreplica": "bucket", retention: "1000"},
		},
		Rewritten: []string{"config.redpanda.remote.readreplica"},
		Field:     retention, Value: resource.Of("2000"),
	},
	{
		Name:      "values are clamped, respelt and ignored",
		Versions:  []resource.Fields{{retention: "1000"}, {retention: "0", "config.compression.type": "uncompressed", minInSync: "2"}},
		Rewritten: []string{retention, "config.compression.type", minInSync},
		Field:     retention, Value: resource.Of("2000"),
	},
	{
		Name:     "the replication factor falls",
		Versions: []resource.Fields{{factorField: "3"}, {factorField: "1"}},
		Field:    retention, Value: resource.Of("2000"),
	},
}

var newRedpandaCases = []providertest.Case{
	{
		Name:     "tombstones are kept for ever",
		Versions: []resource.Fields{{tombstones: "-1"}, {tombstones: "1000"}, {}, {tombstones: "-1"}, {}},
		Field:    tombstones, Value: resource.Of("2000"),
	},
	{
		Name:     "no limit is shown as an unsigned number",
		Versions: []resource.Fields{{"config.flush.bytes": "-1"}},
		Field:    storageMode, Value: resource.Of("local"),
	},
}

func TestEmulationsConform(t *testing.T) {
	for _, tc := range []struct {
		service kafkatest.Service
		extra   []providertest.Case
	}{
		{service: kafkatest.Apache()},
		{service: kafkatest.Redpanda(), extra: redpandaCases},
		{service: kafkatest.NewRedpanda(), extra: slices.Concat(redpandaCases, newRedpandaCases)},
		{service: kafkatest.OldRedpanda(), extra: redpandaCases},
		{service: kafkatest.MSKServerless()},
		{service: kafkatest.ConfluentCloud()},
		{service: kafkatest.Minimal()},
	} {
		t.Run(tc.service.Name, func(t *testing.T) {
			r := newRig(t, tc.service)
			r.p.client.Waits.Setting = forever
			providertest.Run(t, providertest.Target{Provider: r.p, Kind: resource.Topic, Extra: tc.extra, ByHand: r.byHand()})
		})
	}
}

// byHand edits settings directly, since not every emulation takes incremental alters.
func (r rig) byHand() func(context.Context, resource.Key, string, resource.Value) error {
	overTheWire := kafkatest.ByHand(r.T, r.Addresses())
	return func(ctx context.Context, key resource.Key, field string, value resource.Value) error {
		switch setting := resource.ShortName(field); {
		case setting == field:
			return overTheWire(ctx, key, field, value)
		case value.IsSet:
			r.Set(key.Name, setting, value.Text)
		default:
			r.Reset(key.Name, setting)
		}
		return nil
	}
}

func TestRedpandaChangingItsDefaultChangesNoTopic(t *testing.T) {
	r := newRig(t, kafkatest.OldRedpanda())
	r.Create("orders", 2, 3, nil)
	want := resource.Fields{
		"partitions": "2", factorField: "3", "config.cleanup.policy": "delete",
		"config.redpanda.remote.read": "true", "config.redpanda.remote.write": "true",
	}
	r.equal(r.read("orders").Fields, want)
	r.SetDefault("redpanda.remote.write", "false")
	r.equal(r.read("orders").Fields, want)
}

func TestRedpandaTakesTheFactorAsASetting(t *testing.T) {
	r := newRig(t, kafkatest.Redpanda())
	r.Create("orders", 2, 1, nil)
	even := r.plan("orders", "replicationFactor=2")
	r.says(r.p.Check(t.Context(), changes(even))[0].Error(), "must be odd")
	r.says(r.apply(even).Refused[factorField], "must be odd")

	change := r.plan("orders", "replicationFactor=3")
	r.equal(r.apply(change).Running[factorField], "moving: 0 of 2 partitions done")
	r.FinishMoves("orders")
	r.equal(r.accepted(r.resend(change)).Fields[factorField], "3")
	r.equal(r.Writes(), []kmsg.Key{kmsg.IncrementalAlterConfigs, kmsg.IncrementalAlterConfigs})
}

func TestMSKServerlessIsKnownByItsHost(t *testing.T) {
	service := kafkatest.MSKServerless()
	service.AdvertisedHost = "b1.kafka-serverless.test"
	r := newRig(t, service)
	r.p.client.Options = append(r.p.client.Options, kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}))
	r.Create("orders", 1, 3, nil)
	r.equal(sortedNames(r.read("orders").Fixed), []string{"config.cleanup.policy", factorField})

	result := r.apply(r.plan("orders", "config.cleanup.policy=compact", retention+"=-1"))
	r.says(result.Refused["config.cleanup.policy"], "only when it creates")
	r.equal(result.After.Fields[retention], "-1")
}

func TestConfluentCloudsPolicyIsQuoted(t *testing.T) {
	r := newRig(t, kafkatest.ConfluentCloud())
	r.says(r.apply(creating("orders", "replicationFactor=1")).Refused["exists"], "replication factor must be 3")
}

func TestWithoutIncrementalAltersOtherSettingsSurvive(t *testing.T) {
	r := newRig(t, kafkatest.Minimal())
	r.Create("orders", 1, 1, map[string]string{"segment.ms": "5"})
	change := r.plan("orders", retention+"=1000", "config.segment.ms")
	r.Set("orders", "cleanup.policy", "compact")
	r.accepted(r.apply(change))
	r.equal(r.Topic("orders").Settings, map[string]string{"retention.ms": "1000", "cleanup.policy": "compact"})

	r.Set("orders", kafkatest.SecretSetting, "hunter2")
	r.says(r.apply(r.plan("orders", retention+"=2000")).Refused[retention], "would lose the hidden value of plugin.password")
	r.says(r.apply(r.plan("orders", "replicationFactor=2")).Refused[factorField], "no API for moving replicas")
	r.equal(len(r.Writes()), 1)
}
