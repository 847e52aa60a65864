package kafka

import (
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

func TestOneRefusalStopsNothingElse(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 2, 1, nil)
	r.Create("taken", 1, 1, nil)
	all := changes(
		creating("a.b"), creating("a_b"), creating("bad", "config.nope=1"), creating("taken"),
		r.plan("orders", "partitions=3", retention+"=soon", "config.segment.ms=5"),
		provider.Change{Key: resource.Key{Kind: "Tenant", Name: "x"}, Set: values("exists=true")},
	)
	verdicts := r.p.Check(t.Context(), all)
	r.equal(len(r.Writes()), 0)
	results := r.applyAll(all...)
	for i, want := range []string{"", "collides with a.b", "Unknown topic config name: nope", "already exists", "Invalid value soon", "no resources of kind Tenant"} {
		refusal, _ := errors.AsType[provider.Refusal](verdicts[i])
		r.equal(verdicts[i] == nil, want == "")
		r.says(string(refusal), want)
		r.says(results[i].Refused["exists"]+results[i].Refused[retention], want)
	}
	r.equal(r.accepted(results[0]).Found, true)
	r.equal(sortedNames(results[4].Refused), []string{retention})
	r.equal(results[4].After.Fields, resource.Fields{"partitions": "3", factorField: "1", "config.segment.ms": "5"})
}

func TestCreationsStayUnderTheRecordCap(t *testing.T) {
	for partitions, requests := range map[string]int{"partitions=20": 3, "partitions": 3} { // the default is only learnt by overflowing
		r := newRig(t, kafkatest.Apache())
		var all []provider.Change
		for i := range 1000 {
			all = append(all, creating("t"+strconv.Itoa(i), partitions))
		}
		for _, result := range r.applyAll(all...) {
			r.equal(r.accepted(result).Found, true)
		}
		r.equal(len(r.Writes()), requests)
	}
}

func TestPassingFaultsAreRetriedOrFailedButNeverRefused(t *testing.T) {
	for _, tc := range []struct {
		err    *kerr.Error
		count  int
		failed bool
	}{
		{kerr.ThrottlingQuotaExceeded, 2, false},
		{kerr.NotController, 1, false},
		{kerr.RequestTimedOut, 1, true},
		{kerr.UnknownServerError, 1, true},
	} {
		t.Run(tc.err.Message, func(t *testing.T) {
			fake := kfake.MustCluster()
			defer fake.Close()
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Topic: "orders", Err: tc.err, Count: tc.count})
			r := rig{T: t, p: connect(t, fake.ListenAddrs())}
			results := r.applyAll(creating("orders"), creating("refunds"))
			r.accepted(results[1])
			if tc.failed {
				r.says(results[0].Failed["exists"], tc.err.Message)
			} else {
				r.equal(r.accepted(results[0]).Found, true)
			}
		})
	}
}

func TestALongQuotaIsLeftToTheNextPass(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	rewrite(r, func(response *kmsg.CreateTopicsResponse) {
		response.ThrottleMillis, response.Topics[0].ErrorCode = 600_000, kerr.ThrottlingQuotaExceeded.Code
	})
	r.says(r.apply(creating("orders")).Failed["exists"], "quota allows no more for 10m")
	r.equal(len(r.Writes()), 1)
}

func TestALostReplyIsFailedAndNotSentTwice(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Intercept(func(_ int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		response := serve()
		if request.Key() == kmsg.CreateTopics.Int16() {
			return nil, errors.New("lost")
		}
		return response, nil
	})
	result := r.apply(creating("orders"))
	r.equal([]any{sortedNames(result.Failed), len(result.Refused), len(r.Writes())}, []any{[]string{"exists"}, 0, 1})
}

func TestNothingIsSentOnceProceedFails(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	calls := 0
	results := r.p.Apply(t.Context(), changes(r.plan("orders", retention+"=1", "partitions=2"), creating("refunds")), func() error {
		if calls++; calls == 2 {
			return errors.New("the lease has run out")
		}
		return nil
	})
	r.equal(r.Writes(), []kmsg.Key{kmsg.IncrementalAlterConfigs})
	r.equal(sortedNames(results[0].Failed), []string{"partitions"})
	r.says(results[1].Failed["exists"], "the lease has run out")
}

func TestARepeatSendsSettingsAgainAndAddsNoPartitions(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	change := r.plan("orders", retention+"=1", "partitions=3")
	r.accepted(r.apply(change))
	r.equal(r.accepted(r.apply(change)).Fields["partitions"], "3")
	r.equal(r.Writes(), []kmsg.Key{kmsg.IncrementalAlterConfigs, kmsg.CreatePartitions, kmsg.IncrementalAlterConfigs})
	r.says(r.apply(r.plan("orders", "partitions=2")).Refused["partitions"], "has 3 partitions")
}

func TestADeletionSparesARecreatedTopic(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	change := r.plan("orders", "exists=false")
	r.equal(errors.Is(r.p.Check(t.Context(), changes(change))[0], provider.ErrUnchecked), true)
	r.Create("orders", 7, 1, nil)
	r.equal(r.accepted(r.apply(change)).Fields["partitions"], "7")
	r.equal(r.accepted(r.resend(change)).Found, false)
}

func TestWritesAreAwaitedOnEveryBroker(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.p.client.Waits.Setting, r.p.client.Waits.Existence = forever, forever
	r.Create("orders", 1, 1, map[string]string{"segment.ms": "5"})
	all := changes(r.plan("orders", retention+"=604800000", "config.segment.ms"))
	for i := range 48 { // enough to be polled by a sample
		all = append(all, creating("t"+strconv.Itoa(i)))
	}
	for broker := range int32(3) {
		r.Lag(broker)
	}
	time.AfterFunc(100*time.Millisecond, r.CatchUp)
	results := r.applyAll(all...)
	for _, result := range results {
		r.equal(r.accepted(result).Found, true)
	}
	r.equal(results[0].After.Fields, resource.Fields{"partitions": "1", factorField: "1", retention: "604800000"})
}

func TestWhatNeverShows(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	for broker := range int32(3) {
		r.Lag(broker)
	}
	results := r.applyAll(r.plan("orders", retention+"=1"), creating("refunds"))
	r.equal(r.accepted(results[0]).Fields.Get(retention), resource.Value{})
	r.says(results[1].Failed["exists"], "did not show it")

	r.CatchUp()
	change := r.plan("orders", retention+"=2")
	r.Lag(1)
	r.says(r.apply(change).Failed[retention], "disagree")
}

func TestAResetThatDoesNotShowIsNotTakenForDone(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, map[string]string{"retention.ms": "1"})
	change := r.plan("orders", retention)
	for broker := range int32(3) {
		r.Lag(broker)
	}
	r.says(r.apply(change).Abandoned[retention], "still showed its value")
}

func TestAHandChangeThatIsReadOnTheWayIsNotOverwritten(t *testing.T) {
	for name, tc := range map[string]struct {
		fresh time.Duration
		with  []string
	}{
		"as the topic is read for another field": {forever, []string{"partitions=2"}},
		"as the call has run for long":           {0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, kafkatest.Apache())
			r.p.client.Waits.Fresh = tc.fresh
			r.Create("orders", 1, 1, nil)
			change := r.plan("orders", append(tc.with, retention+"=1", "config.segment.ms=5")...)
			r.Set("orders", "retention.ms", "9")

			r.equal(r.apply(change).Failed, map[string]string{retention: "not sent, since retention.ms has just been changed outside Git"})
			after := r.read("orders").Fields
			r.equal([]string{after[retention], after["config.segment.ms"]}, []string{"9", "5"})
		})
	}
}

func TestSettingsAreReadBackAloneAndBeforeSlowerWork(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	all := changes(r.plan("orders", retention+"=1"), creating("refunds"))
	var asked []string
	r.Intercept(func(broker int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		if describe, ok := request.(*kmsg.DescribeConfigsRequest); ok && broker == 0 && describe.Resources[0].ResourceName == "orders" {
			asked = describe.Resources[0].ConfigNames
		} else if request.Key() == kmsg.CreateTopics.Int16() {
			r.Set("orders", "retention.ms", "9")
		}
		return serve(), nil
	})
	r.equal(r.accepted(r.applyAll(all...)[0]).Fields[retention], "1")
	r.equal(asked, []string{"retention.ms"})
}

func TestBrokersAreAskedForTheirDefaultsOnlyToReadBackATime(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 1, nil)
	policy, limit := r.plan("orders", "config.cleanup.policy=compact"), r.plan("orders", retention+"=1")
	var asked atomic.Int32
	rewrite(r, func(response *kmsg.DescribeConfigsResponse) {
		if response.Resources[0].ResourceType == kmsg.ConfigResourceTypeBroker {
			asked.Add(1)
		}
	})
	r.equal(r.accepted(r.apply(policy)).Inherited["config.cleanup.policy"], "delete")
	r.equal(asked.Load(), int32(0))
	r.equal(r.accepted(r.apply(limit)).Inherited[retention], "604800000")
	r.equal(asked.Load(), int32(3))
}
