package kafkatest

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// recordCap is the most metadata records that KRaft writes for one request.
const recordCap = 10_000

var errUnknownTopic = refuse(kerr.UnknownTopicOrPartition, "This server does not host this topic-partition.")

func (c *Cluster) createTopics(request *kmsg.CreateTopicsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.CreateTopicsResponse)
	records := 0
	for _, asked := range request.Topics {
		records += 1 + len(asked.Configs) + orDefault(int(asked.NumPartitions), defaultPartitions)
	}
	for _, asked := range request.Topics {
		refused := refuse(kerr.PolicyViolation, "Unable to perform excessively large batch operation.")
		if request.Version < 4 && (asked.NumPartitions == -1 || asked.ReplicationFactor == -1) {
			refused = refuse(kerr.InvalidPartitions, "Number of partitions must be larger than 0.")
		} else if records <= recordCap {
			refused = c.createTopic(asked, request.ValidateOnly)
		}
		answer := kmsg.CreateTopicsResponseTopic{Topic: asked.Topic}
		answer.ErrorCode, answer.ErrorMessage = refused.wire()
		response.Topics = append(response.Topics, answer)
	}
	return response
}

const defaultPartitions = 12

func orDefault(n, fallback int) int {
	if n == -1 {
		return fallback
	}
	return n
}

func (c *Cluster) createTopic(asked kmsg.CreateTopicsRequestTopic, validateOnly bool) *refusal {
	partitions, factor := orDefault(int(asked.NumPartitions), defaultPartitions), orDefault(int(asked.ReplicationFactor), brokerCount)
	if c.state.topics[asked.Topic] != nil {
		return refuse(kerr.TopicAlreadyExists, "Topic '%s' already exists.", asked.Topic)
	}
	if refused := c.admitFactor(factor); refused != nil {
		return refused
	}
	settings := map[string]string{}
	for _, s := range asked.Configs {
		if refused := c.put(settings, s.Name, s.Value, true); refused != nil {
			return refused
		}
	}
	if settings[readReplica] != "" {
		partitions = readReplicaPartitions
	}
	if !validateOnly {
		c.add(asked.Topic, partitions, factor, settings)
	}
	return nil
}

func (c *Cluster) admitFactor(factor int) *refusal {
	if factor < 1 || factor > brokerCount {
		return refuse(kerr.InvalidReplicationFactor, "Unable to replicate the partition %d time(s).", factor)
	}
	if c.service.checkFactor != nil {
		return c.service.checkFactor(factor)
	}
	return nil
}

// put stores a setting as the service would, or resets it if the value is nil.
func (c *Cluster) put(settings map[string]string, key string, value *string, creating bool) *refusal {
	if value == nil {
		delete(settings, key)
		return nil
	}
	stored, refused := c.service.admit(key, *value, creating)
	if stored != "" {
		settings[key] = stored
	}
	return refused
}

func (c *Cluster) createPartitions(request *kmsg.CreatePartitionsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.CreatePartitionsResponse)
	for _, asked := range request.Topics {
		var refused *refusal
		switch t := c.state.topics[asked.Topic]; {
		case t == nil:
			refused = errUnknownTopic
		case int(asked.Count) <= len(t.Replicas) || t.Settings[readReplica] != "":
			refused = refuse(kerr.InvalidPartitions, "The topic cannot go from %d partitions to %d.", len(t.Replicas), asked.Count)
		case !request.ValidateOnly:
			t.grow(int(asked.Count), len(t.shown(0)))
		}
		answer := kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic}
		answer.ErrorCode, answer.ErrorMessage = refused.wire()
		response.Topics = append(response.Topics, answer)
	}
	return response
}

func (c *Cluster) deleteTopics(request *kmsg.DeleteTopicsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.DeleteTopicsResponse)
	for _, name := range request.TopicNames {
		request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	for _, asked := range request.Topics {
		answer := kmsg.DeleteTopicsResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID, ErrorCode: kerr.UnknownTopicID.Code}
		if asked.Topic != nil {
			answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
		}
		for name, t := range c.state.topics {
			if t.id == asked.TopicID || asked.Topic != nil && *asked.Topic == name {
				delete(c.state.topics, name)
				answer.ErrorCode = 0
			}
		}
		response.Topics = append(response.Topics, answer)
	}
	return response
}

func (c *Cluster) alterIncrementally(request *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
	for _, asked := range request.Resources {
		edits := map[string]*string{}
		for _, edit := range asked.Configs {
			edits[edit.Name] = edit.Value
		}
		answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		if asked.ResourceType == kmsg.ConfigResourceTypeBroker {
			c.alterBroker(asked.ResourceName, edits)
		} else {
			answer.ErrorCode, answer.ErrorMessage = c.alterTopic(asked.ResourceName, edits, false, request.ValidateOnly).wire()
		}
		response.Resources = append(response.Resources, answer)
	}
	return response
}

func (c *Cluster) alterWhole(request *kmsg.AlterConfigsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.AlterConfigsResponse)
	for _, asked := range request.Resources {
		edits := map[string]*string{}
		for _, edit := range asked.Configs {
			edits[edit.Name] = edit.Value
		}
		answer := kmsg.AlterConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		answer.ErrorCode, answer.ErrorMessage = c.alterTopic(asked.ResourceName, edits, true, request.ValidateOnly).wire()
		response.Resources = append(response.Resources, answer)
	}
	return response
}

func (c *Cluster) alterBroker(name string, edits map[string]*string) {
	id, _ := strconv.Atoi(name)
	for key, value := range edits {
		if delete(c.state.brokers[id], key); value != nil {
			c.state.brokers[id][key] = *value
		}
	}
}

func (c *Cluster) alterTopic(name string, edits map[string]*string, replace, validateOnly bool) *refusal {
	if c.state.topics[name] == nil {
		return errUnknownTopic
	}
	t := c.state.topics[name].clone()
	if replace {
		clear(t.Settings)
	}
	if factor := edits["replication.factor"]; factor != nil && c.service.setsFactor {
		n, _ := strconv.Atoi(*factor)
		if refused := c.admitFactor(n); refused != nil {
			return refuse(kerr.InvalidConfig, "%s", refused.words)
		}
		for i := range t.Replicas {
			t.reassign(int32(i), roundRobin(i, n))
		}
		delete(edits, "replication.factor")
	}
	for key, value := range edits {
		if refused := c.put(t.Settings, key, value, false); refused != nil {
			return refused
		}
	}
	if refused := c.admitTogether(t.Settings); refused != nil {
		return refused
	}
	if !validateOnly {
		c.state.topics[name] = t
	}
	return nil
}

// admitTogether is one of Kafka's checks of a topic's settings against each other.
func (c *Cluster) admitTogether(settings map[string]string) *refusal {
	least, _ := strconv.Atoi(settings["min.compaction.lag.ms"])
	if most, err := strconv.Atoi(settings["max.compaction.lag.ms"]); err == nil && least > most {
		return refuse(kerr.InvalidConfig, "conflict topic config setting min.compaction.lag.ms (%d) > max.compaction.lag.ms (%d)", least, most)
	}
	return nil
}

func (c *Cluster) reassign(request *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.AlterPartitionAssignmentsResponse)
	for _, asked := range request.Topics {
		answer := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: asked.Topic}
		for _, p := range asked.Partitions {
			var refused *refusal
			switch t := c.state.topics[asked.Topic]; {
			case t == nil || int(p.Partition) >= len(t.Replicas):
				refused = errUnknownTopic
			case c.service.setsFactor && len(p.Replicas) != len(t.Replicas[p.Partition]):
				refused = refuse(kerr.InvalidReplicationFactor, "a reassignment cannot change the replication factor")
			default:
				t.reassign(p.Partition, p.Replicas)
			}
			outcome := kmsg.AlterPartitionAssignmentsResponseTopicPartition{Partition: p.Partition}
			outcome.ErrorCode, outcome.ErrorMessage = refused.wire()
			answer.Partitions = append(answer.Partitions, outcome)
		}
		response.Topics = append(response.Topics, answer)
	}
	return response
}
