package kafka

import (
	"errors"
	"fmt"
	"net"
	"reflect"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

func TestNewRefusesBadAddresses(t *testing.T) {
	for _, address := range []string{"", "a:1,b:2", "PLAINTEXT://a:9092", "a:port", "a:0", "user:hunter2@a:9092"} {
		_, err := New(Config{Brokers: []string{address}})
		if err == nil {
			t.Fatalf("%q was taken", address)
		}
		rig{T: t}.says(err.Error(), "host:port")
		if address == "user:hunter2@a:9092" {
			rig{T: t}.equal(err.Error(), "broker address 1 holds a user or password. Write only host:port")
		}
	}
}

func TestACarefulReadTellsOwnFromInherited(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.SetDefault("retention.ms", "18000000")
	r.Create("orders", 2, 3, map[string]string{
		"retention.ms": "-1", "cleanup.policy": "compact", "segment.ms": "5", kafkatest.SecretSetting: "hunter2",
	})
	live := r.read("orders")
	r.equal(live.Fields, resource.Fields{
		"partitions": "2", factorField: "3", retention: "-1", "config.cleanup.policy": "compact", "config.segment.ms": "5",
	})
	r.equal(live.Inherited[retention], "18000000") // from log.retention.hours
	r.equal(live.Inherited["config.cleanup.policy"], "delete")
	r.equal(live.Inherited.Get("config.segment.ms"), resource.Value{})
	r.equal(sortedNames(live.Frozen), []string{"config.plugin.password"})
	r.equal(r.read("refunds"), resource.Live{})
}

func TestAnIdlePassIsAFewRequestsAndSharesItsMaps(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	var names []string
	for i := range 1000 {
		names = append(names, "t"+strconv.Itoa(i))
		r.Create(names[i], 1, 1, map[string]string{"retention.ms": strconv.Itoa(i % 2)})
	}
	var requests atomic.Int32
	rewrite(r, func(kmsg.Response) { requests.Add(1) })
	inventory, errList := r.p.List(t.Context())
	lives, errRead := r.p.Read(t.Context(), query(false, names...))
	if err := errors.Join(errList, errRead); err != nil {
		t.Fatal(err)
	}
	distinct := map[uintptr]bool{}
	for i, live := range lives {
		r.equal(live.Fields[retention], strconv.Itoa(i%2))
		distinct[reflect.ValueOf(live.Fields).Pointer()], distinct[reflect.ValueOf(live.Inherited).Pointer()] = true, true
	}
	r.equal([]int{len(inventory.Keys), int(requests.Load()), len(distinct)}, []int{1000 + 1, 2 + 4, 3})
}

func TestWhatCannotBeReadIsNeverAbsent(t *testing.T) {
	for _, tc := range []struct {
		key  kmsg.Key
		err  *kerr.Error
		want string
	}{
		{kmsg.Metadata, kerr.TopicAuthorizationFailed, "Grant Describe and DescribeConfigs"},
		{kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed, "Grant DescribeConfigs"},
		{kmsg.Metadata, kerr.LeaderNotAvailable, "LEADER_NOT_AVAILABLE"},
		{kmsg.DescribeConfigs, kerr.UnknownTopicOrPartition, "UNKNOWN_TOPIC_OR_PARTITION"},
	} {
		t.Run(tc.key.Name()+" "+tc.err.Message, func(t *testing.T) {
			fake := kfake.MustCluster(kfake.SeedTopics(1, "orders", "refunds"))
			defer fake.Close()
			fault := kfake.Fault{Keys: []kmsg.Key{tc.key}, Topic: "orders", Err: tc.err, Count: -1}
			if tc.key == kmsg.DescribeConfigs {
				fault.Topic, fault.Resource = "", "orders"
			}
			fake.Fault(fault)
			r := rig{T: t, p: connect(t, fake.ListenAddrs())}
			for _, careful := range []bool{false, true} {
				_, errList := r.p.List(t.Context())
				lives, errRead := r.p.Read(t.Context(), query(careful, "orders", "refunds"))
				if err := errors.Join(errList, errRead); err != nil {
					t.Fatal(err)
				}
				r.says(lives[0].Unreadable, tc.want)
				r.equal(lives[1].Fields["partitions"], "1")
			}
		})
	}
}

func TestBrokersThatDisagreeAreAskedAgain(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	r.Lag(2)
	r.Set("orders", "retention.ms", "1")
	r.Create("refunds", 1, 1, nil)
	r.says(r.read("orders").Unreadable, "brokers 0 and 2 disagree")
	r.says(r.read("refunds").Unreadable, "brokers 0 and 2 disagree")

	r.p.client.Waits.Disagreement = forever
	time.AfterFunc(30*time.Millisecond, r.CatchUp)
	r.equal(r.read("orders").Fields[retention], "1")
}

func TestABrokerThatFailsIsSkipped(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	r.Intercept(func(broker int32, _ kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		if broker == 1 {
			return nil, errors.New("down")
		}
		return serve(), nil
	})
	r.equal(r.accepted(r.apply(r.plan("orders", retention+"=1"))).Fields[retention], "1")
}

func TestABrokerThatNeverGreetsIsSkipped(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	r := newRig(t, kafkatest.Apache())
	r.p = connect(t, append([]string{silent.Addr().String()}, r.Addresses()...))
	r.p.client.Waits.Request, r.p.client.Waits.Bootstrap, r.p.client.Waits.Probe = forever, forever, 100*time.Millisecond
	r.Create("orders", 1, 1, nil)
	rewrite(r, func(response *kmsg.MetadataResponse) {
		port := int32(silent.Addr().(*net.TCPAddr).Port)
		response.Brokers = append([]kmsg.MetadataResponseBroker{{NodeID: 9, Host: "127.0.0.1", Port: port}}, response.Brokers...)
	})
	r.equal(r.read("orders").Found, true)
}

func TestAStallTimesOutAndTheNextCallRecovers(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	change := r.plan("orders", retention+"=1")
	for _, key := range []kmsg.Key{kmsg.Metadata, kmsg.DescribeConfigs, kmsg.IncrementalAlterConfigs} {
		r.p.client.Waits.Request = 300 * time.Millisecond
		r.Intercept(func(_ int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
			if request.Key() == key.Int16() {
				return nil, nil
			}
			return serve(), nil
		})
		r.says(r.apply(change).Failed[retention], "did not answer within 300ms")
		r.Intercept(nil)
		r.p.client.Waits.Request = time.Minute
		r.accepted(r.resend(change))
	}
}

func TestAReplacedClusterEndsThePassAndServesTheNext(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.accepted(r.apply(creating("orders")))
	if _, err := r.p.List(t.Context()); err != nil {
		t.Fatal(err)
	}
	ports := make([]int, 3)
	for i, address := range r.Addresses() {
		_, _ = fmt.Sscanf(address, "127.0.0.1:%d", &ports[i])
	}
	r.Stop()
	r.Cluster = kafkatest.Start(t, kafkatest.Redpanda(), kfake.Ports(ports...))

	r.says(r.apply(creating("orders")).Failed["exists"], `belongs to cluster "redpanda.emulated"`)
	inventory, err := r.p.List(t.Context())
	r.equal([]any{inventory.ClusterID, len(r.Writes()), err}, []any{"redpanda.emulated", 0, nil})
	r.equal(r.accepted(r.apply(creating("orders"))).Found, true)
}
