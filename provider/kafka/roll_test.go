package kafka

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

const numPartitions = "config.num.partitions"

var clusterKey = resource.Key{Kind: resource.BrokerConfig.Name, Name: "prod"}

// rollRig has brokers whose num.partitions is 1 until the command has appended their input to a file.
type rollRig struct {
	rig
	file string
}

func newRollRig(t *testing.T, service kafkatest.Service, script string, edit func(kmsg.Response)) rollRig {
	r := rollRig{newRig(t, service), filepath.Join(t.TempDir(), "inputs")}
	r.configure(func(roll *Roll) {
		*roll = Roll{Command: []string{"sh", "-c", script, r.file}, Keys: []string{"num.partitions"}, Timeout: time.Minute}
	})
	r.Create("orders", 3, 3, map[string]string{"min.insync.replicas": "2"})
	rewrite(r.rig, func(response kmsg.Response) {
		if described, ok := response.(*kmsg.DescribeConfigsResponse); ok {
			for i := range described.Resources {
				r.addOwnValue(&described.Resources[i])
			}
		}
		if edit != nil {
			edit(response)
		}
	})
	return r
}

func (r rollRig) configure(edit func(*Roll)) {
	edit(&r.p.config.Roll)
	r.p.kinds = r.p.newKinds()
}

func (r rollRig) addOwnValue(answer *kmsg.DescribeConfigsResponseResource) {
	if id, err := strconv.Atoi(answer.ResourceName); err == nil {
		value := map[bool]string{false: "1", true: "6"}[slices.Contains(r.restarted(), int32(id))]
		answer.Configs = append(answer.Configs, wire.Setting{Name: "num.partitions", Value: &value, ReadOnly: true, Source: kmsg.ConfigSourceStaticBrokerConfig})
	}
}

func (r rollRig) restarted() (ids []int32) {
	text, _ := os.ReadFile(r.file) // it is missing before the first restart
	for line := range bytes.Lines(text) {
		var input struct {
			Broker   struct{ ID int32 }
			Settings map[string]string
		}
		if json.Unmarshal(line, &input) == nil && input.Settings["num.partitions"] == "6" {
			ids = append(ids, input.Broker.ID)
		}
	}
	return ids
}

func (r rollRig) settings(declared resource.Fields) resource.Live {
	lives, err := r.p.Read(r.Context(), provider.Query{Wanted: []provider.Want{{Key: clusterKey, Declared: declared}}, Careful: true})
	if err != nil {
		r.Fatal(err)
	}
	return lives[0]
}

var (
	sixPartitions = resource.Fields{numPartitions: "6"}
	toSix         = provider.Change{Key: clusterKey, Set: values(numPartitions + "=6")}
)

const obey = `cat >>"$0"`

func TestRollStopsAtTheFirstFailureAndResumesThere(t *testing.T) {
	r := newRollRig(t, kafkatest.Apache(), `[ ! -s "$0" ] || { echo hunter2; exit 3; }; `+obey, nil)
	r.equal(r.apply(toSix).Abandoned[numPartitions], "the roll stopped at broker 1: the command failed (exit status 3), and anything that it printed is in the log")
	live := r.settings(sixPartitions)
	r.equal([]string{live.Fields[numPartitions], live.Uneven[numPartitions]}, []string{"1", "it is 6 on broker 0, 1 on broker 1, 1 on broker 2"})
	r.says(r.p.Check(t.Context(), changes(toSix))[0].Error(), provider.ErrUnchecked.Error())

	r.configure(func(roll *Roll) { roll.Command[2] = obey })
	r.equal(r.accepted(r.apply(toSix)).Fields, sixPartitions)
	r.equal(r.restarted(), []int32{0, 1, 2})
	r.equal(len(r.Writes()), 0)
}

func TestRollGivesUpOnABrokerInTime(t *testing.T) {
	for script, want := range map[string]string{"sleep 600": "did not finish within", "true": "it does not have the new value"} {
		r := newRollRig(t, kafkatest.Apache(), script, nil)
		r.configure(func(roll *Roll) { roll.Timeout = 500 * time.Millisecond })
		r.says(r.apply(toSix).Abandoned[numPartitions], want)
	}
}

func editPartitions(edit func(*kmsg.MetadataResponseTopicPartition)) func(kmsg.Response) {
	return func(response kmsg.Response) {
		if metadata, ok := response.(*kmsg.MetadataResponse); ok && len(metadata.Topics) > 0 {
			edit(&metadata.Topics[0].Partitions[0])
		}
	}
}

func TestRollWaitsForEveryReplica(t *testing.T) {
	for want, edit := range map[string]func(*kmsg.MetadataResponseTopicPartition){
		"is not in sync on broker": func(p *kmsg.MetadataResponseTopicPartition) { p.ISR = p.ISR[:2] },
		"broker 7 is down":         func(p *kmsg.MetadataResponseTopicPartition) { p.Replicas = []int32{0, 1, 7} },
	} {
		r := newRollRig(t, kafkatest.Apache(), obey, editPartitions(edit))
		r.says(r.apply(toSix).Running[numPartitions], want)
		r.equal(len(r.restarted()), 0)
	}
}

func TestRollIsBlockedAtPlanTime(t *testing.T) {
	for want, arrange := range map[string]func(rollRig){
		"partition 0 of lonely offline":      func(r rollRig) { r.Create("lonely", 1, 1, nil) },
		"below its min.insync.replicas of 3": func(r rollRig) { r.Set("orders", "min.insync.replicas", "3") },
		"kafka.roll.keys does not list it":   func(r rollRig) { r.configure(func(roll *Roll) { roll.Keys = nil }) },
		"configure kafka.roll":               func(r rollRig) { r.configure(func(roll *Roll) { roll.Command = nil }) },
	} {
		r := newRollRig(t, kafkatest.Apache(), obey, nil)
		arrange(r)
		r.says(r.settings(sixPartitions).Fixed[numPartitions], want)
		r.equal(len(r.settings(resource.Fields{numPartitions: "1"}).Fixed), 0)
		r.apply(toSix)
		r.equal(len(r.restarted()), 0)
	}
}

func TestValueCannotSmuggleInAnotherKey(t *testing.T) {
	r := newRollRig(t, kafkatest.Apache(), obey, nil)
	r.says(r.settings(resource.Fields{numPartitions: "6\nlog.dirs=/tmp"}).Fixed[numPartitions], "line break")
}

func TestRedpandaIsSentNoClusterSettings(t *testing.T) {
	r := newRollRig(t, kafkatest.Redpanda(), obey, func(response kmsg.Response) {
		if _, ok := response.(*kmsg.IncrementalAlterConfigsResponse); ok {
			t.Error("Redpanda was sent a change, which it applies even when asked only to validate it")
		}
	})
	change := provider.Change{Key: clusterKey, Set: values("config.log.retention.ms=1000", numPartitions+"=6")}
	r.says(r.p.Check(t.Context(), changes(change))[0].Error(), provider.ErrUnchecked.Error())
	r.says(r.apply(change).Refused["config.log.retention.ms"], "rpk cluster config set")
	r.equal(len(r.restarted()), 0)
}

func editDefaults(edit func(*kmsg.DescribeConfigsResponseResource)) func(kmsg.Response) {
	return func(response kmsg.Response) {
		if described, ok := response.(*kmsg.DescribeConfigsResponse); ok && described.Resources[0].ResourceName == "" {
			edit(&described.Resources[0])
		}
	}
}

func TestSecretsAndThrottlesAreNotRead(t *testing.T) {
	r := newRollRig(t, kafkatest.Apache(), obey, editDefaults(func(answer *kmsg.DescribeConfigsResponseResource) {
		for _, key := range []string{"listener.name.a.plain.sasl.jaas.config", "ssl.key.password", leaderRate, "num.io.threads"} {
			answer.Configs = append(answer.Configs, wire.Setting{Name: key, Value: new("9"), Source: kmsg.ConfigSourceDynamicDefaultBrokerConfig})
		}
	}))
	r.equal(r.settings(nil).Fields, resource.Fields{"config.num.io.threads": "9"})
}

func TestDeniedSettingsAreUnreadableAndNoError(t *testing.T) {
	r := newRollRig(t, kafkatest.Apache(), obey, editDefaults(func(answer *kmsg.DescribeConfigsResponseResource) {
		answer.ErrorCode = kerr.ClusterAuthorizationFailed.Code
	}))
	r.says(r.settings(nil).Unreadable, "Grant DescribeConfigs on the cluster")
}

func TestADefaultRemovedByHandSinceThePlanIsNotOverwritten(t *testing.T) {
	const field = "config.log.retention.ms"
	r := newRig(t, kafkatest.Apache())
	change := provider.Change{Key: clusterKey, Set: values(field + "=9"), Before: resource.Live{Found: true, Fields: resource.Fields{field: "5"}}}
	r.says(r.apply(change).Failed[field], "changed outside Git")
	r.equal(len(r.Writes()), 0)
}
