package kafkatest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Service describes how one product answers. Get one from the functions below.
type Service struct {
	Name      string
	ClusterID string
	// AdvertisedHost replaces the loopback address in metadata, for a client with a dialer to match.
	AdvertisedHost string

	versions map[kmsg.Key]int16 // caps; -1 removes the request
	defaults map[string]string
	copied   []string          // defaults that a new topic takes as its own
	injected map[string]string // overrides that a new topic gets unasked
	// admit returns the value to store, or "" to drop the setting silently.
	admit func(key, value string, creating bool) (string, *refusal)
	// labelsAsDefault says whether a key is shown as a default whenever it equals one.
	labelsAsDefault []string
	alwaysOverride  []string
	// relabel has the last word on how a topic's setting is shown, given what topics inherit.
	relabel      func(s *setting, inherited string)
	echoesCounts bool
	checkFactor  func(factor int) *refusal
	// setsFactor says that SET replication.factor, and no reassignment, changes the factor.
	setsFactor bool
	// allInSync says that a partition shows every replica as in sync, and keeps its last leader.
	allInSync bool
}

type refusal struct {
	code  *kerr.Error
	words string
}

func refuse(code *kerr.Error, format string, args ...any) *refusal {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

func (r *refusal) wire() (int16, *string) {
	if r == nil {
		return 0, nil
	}
	return r.code.Code, &r.words
}

// SecretSetting is a topic setting that every service takes and shows as a sensitive null.
const SecretSetting = "plugin.password"

// readReplicaPartitions is how many partitions Redpanda gives a read replica, whatever was asked for.
const readReplicaPartitions = 5

const (
	readReplica = "redpanda.remote.readreplica"
	remoteRead  = "redpanda.remote.read"
	remoteWrite = "redpanda.remote.write"
)

// Apache is Apache Kafka 4, with the validation and reassignments that kfake lacks.
func Apache() Service {
	s := Service{Name: "Apache Kafka", ClusterID: "emulated-kafka", defaults: map[string]string{
		"cleanup.policy": "delete", "compression.type": "producer", "max.message.bytes": "1048588",
		"max.compaction.lag.ms": "9223372036854775807", "min.compaction.lag.ms": "0",
		"min.cleanable.dirty.ratio": "0.5", "min.insync.replicas": "1",
		"retention.bytes": "-1", "retention.ms": "604800000", "segment.bytes": "1073741824", "segment.ms": "604800000",
		"leader.replication.throttled.replicas": "", "follower.replication.throttled.replicas": "",
	}}
	known := s.defaults
	s.admit = func(key, value string, _ bool) (string, *refusal) {
		if _, ok := known[key]; !ok && key != SecretSetting {
			return "", refuse(kerr.InvalidConfig, "Unknown topic config name: %s", key)
		}
		if _, err := strconv.ParseInt(value, 10, 64); err != nil && (strings.HasSuffix(key, ".ms") || strings.HasSuffix(key, ".bytes")) {
			return "", refuse(kerr.InvalidConfig, "Invalid value %s for configuration %s", value, key)
		}
		return value, nil
	}
	return s
}

// Minimal is a broker with neither incremental alters nor reassignments, like WarpStream or Kafka 2.2.
func Minimal() Service {
	s := Apache()
	s.Name, s.versions = "a broker without incremental alters", map[kmsg.Key]int16{
		kmsg.IncrementalAlterConfigs: -1, kmsg.AlterPartitionAssignments: -1, kmsg.ListPartitionReassignments: -1,
		kmsg.Metadata: 7, kmsg.CreateTopics: 3, kmsg.DeleteTopics: 3,
	}
	return s
}

// Redpanda is Redpanda 24.3, with tiered storage on by default.
func Redpanda() Service {
	s := Apache()
	s.Name, s.ClusterID, s.setsFactor, s.allInSync = "Redpanda", "redpanda.emulated", true, true
	s.versions = map[kmsg.Key]int16{
		kmsg.Metadata: 8, kmsg.DeleteTopics: 4, kmsg.DescribeCluster: -1,
		kmsg.ListOffsets: 4, kmsg.DescribeLogDirs: 1, kmsg.ListGroups: 4, kmsg.OffsetFetch: 7,
	}
	ignored := []string{
		"min.insync.replicas", "min.cleanable.dirty.ratio", "max.compaction.lag.ms", "min.compaction.lag.ms",
		"leader.replication.throttled.replicas", "follower.replication.throttled.replicas",
	}
	maps.DeleteFunc(s.defaults, func(key, _ string) bool { return slices.Contains(ignored, key) })
	s.copied = []string{remoteRead, remoteWrite}
	s.defaults[remoteRead], s.defaults[remoteWrite], s.defaults["redpanda.remote.delete"] = "true", "true", "true"
	s.labelsAsDefault = []string{remoteRead, remoteWrite, "redpanda.remote.delete"}
	known := s.defaults
	s.admit = func(key, value string, creating bool) (string, *refusal) {
		_, ok := known[key]
		switch {
		case key == readReplica && creating:
		case !ok && (creating || slices.Contains(ignored, key)):
			return "", nil
		case !ok:
			return "", refuse(kerr.InvalidConfig, "invalid topic property: %s", key)
		case value == "uncompressed":
			return "none", nil
		case value == "delete,compact":
			return "compact,delete", nil
		case value == "0" && (strings.HasPrefix(key, "retention.") || key == "segment.ms"):
			return "-1", nil
		}
		return value, nil
	}
	s.checkFactor = func(factor int) *refusal {
		if factor%2 == 0 {
			return refuse(kerr.InvalidReplicationFactor, "replication factor must be odd")
		}
		return nil
	}
	return s
}

// NewRedpanda is Redpanda 26.1. A cluster default for write.caching of "disabled" turns it off for every topic.
func NewRedpanda() Service {
	const caching, tombstones, mode = "write.caching", "delete.retention.ms", "redpanda.storage.mode"
	s := Redpanda()
	s.Name = "Redpanda 26"
	maps.Copy(s.defaults, map[string]string{caching: "false", tombstones: "-1", mode: "unset", "flush.bytes": "262144"})
	s.copied, s.labelsAsDefault = append(s.copied, tombstones, mode), append(s.labelsAsDefault, mode)
	s.relabel = func(shown *setting, inherited string) {
		switch value := *shown.Value; {
		case shown.Name == caching && inherited == "disabled":
			shown.Value, shown.Source = &inherited, kmsg.ConfigSourceDynamicTopicConfig
		case shown.Name == tombstones && value == "-1" && inherited == "-1":
			shown.Source = kmsg.ConfigSourceDefaultConfig
		case shown.Name == "flush.bytes" && value == "-1":
			shown.Value = new(strconv.FormatUint(math.MaxUint64, 10))
		}
	}
	return s
}

// OldRedpanda is Redpanda 22.2, which also shows cleanup.policy and a topic's two counts as overrides.
func OldRedpanda() Service {
	s := Redpanda()
	s.Name, s.alwaysOverride, s.echoesCounts = "Redpanda 22", []string{"cleanup.policy"}, true
	return s
}

// MSKServerless adds segment.bytes unasked, and lets few settings change.
func MSKServerless() Service {
	s := Apache()
	s.Name, s.injected = "MSK Serverless", map[string]string{"segment.bytes": "134217728"}
	s.versions = map[kmsg.Key]int16{kmsg.AlterPartitionAssignments: -1, kmsg.ListPartitionReassignments: -1}
	editable, kafka := []string{"compression.type", "max.message.bytes", "retention.bytes", "retention.ms"}, s.admit
	s.admit = func(key, value string, creating bool) (string, *refusal) {
		if !slices.Contains(editable, key) && (key != "cleanup.policy" || !creating) {
			return "", refuse(kerr.InvalidConfig, "%s cannot be modified", key)
		}
		return kafka(key, value, creating)
	}
	return s
}

// ConfluentCloud insists on three replicas and on a least segment size.
func ConfluentCloud() Service {
	s := Apache()
	s.Name, s.defaults["min.insync.replicas"], s.defaults["confluent.topic.type"] = "Confluent Cloud", "2", "standard"
	s.versions = map[kmsg.Key]int16{kmsg.AlterPartitionAssignments: -1}
	kafka := s.admit
	s.admit = func(key, value string, creating bool) (string, *refusal) {
		size, _ := strconv.Atoi(value)
		switch {
		case key == "segment.bytes" && size < 52428800:
			return "", refuse(kerr.PolicyViolation, "segment.bytes must be at least 52428800")
		case key == "compression.type", key == "min.cleanable.dirty.ratio", key == "confluent.topic.type":
			return "", refuse(kerr.PolicyViolation, "%s cannot be set", key)
		}
		return kafka(key, value, creating)
	}
	s.checkFactor = func(factor int) *refusal {
		if factor != 3 {
			return refuse(kerr.PolicyViolation, "Topic replication factor must be 3")
		}
		return nil
	}
	return s
}
