package kafkatest

import (
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type setting = kmsg.DescribeConfigsResponseResourceConfig

func (c *Cluster) metadata(view *state, request *kmsg.MetadataRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.MetadataResponse)
	response.ClusterID, response.Brokers, response.ControllerID = &c.service.ClusterID, slices.Clone(c.brokers), 0
	response.Brokers = slices.DeleteFunc(response.Brokers, func(b kmsg.MetadataResponseBroker) bool { return c.fenced[b.NodeID] })
	var names []string
	if request.Topics == nil {
		names = slices.Collect(maps.Keys(view.topics))
	}
	for _, asked := range request.Topics {
		if asked.Topic != nil {
			names = append(names, *asked.Topic)
		}
	}
	for _, name := range names {
		described := kmsg.MetadataResponseTopic{Topic: &name, ErrorCode: kerr.UnknownTopicOrPartition.Code}
		if t := view.topics[name]; t != nil {
			described.ErrorCode, described.TopicID = 0, t.id
			for i, replicas := range slices.Backward(t.Replicas) { // Kafka promises no order
				described.Partitions = append(described.Partitions, c.withoutFenced(kmsg.MetadataResponseTopicPartition{
					Partition: int32(i), Leader: replicas[0], Replicas: t.shown(int32(i)), ISR: replicas,
				}))
			}
		}
		response.Topics = append(response.Topics, described)
	}
	return response
}

// withoutFenced leaves a partition's last replica listed as in sync, as Kafka does.
func (c *Cluster) withoutFenced(p kmsg.MetadataResponseTopicPartition) kmsg.MetadataResponseTopicPartition {
	if len(c.fenced) == 0 || c.service.allInSync {
		return p
	}
	p.OfflineReplicas = slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return !c.fenced[id] })
	if running := slices.DeleteFunc(slices.Clone(p.ISR), func(id int32) bool { return c.fenced[id] }); len(running) > 0 {
		p.Leader, p.ISR = running[0], running
	} else {
		p.Leader, p.ISR, p.ErrorCode = -1, p.ISR[:1], kerr.LeaderNotAvailable.Code
	}
	return p
}

func (c *Cluster) describeCluster(request *kmsg.DescribeClusterRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.DescribeClusterResponse)
	response.ClusterID = c.service.ClusterID
	for _, b := range c.brokers {
		response.Brokers = append(response.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: b.NodeID, Host: b.Host, Port: b.Port, Rack: b.Rack})
	}
	return response
}

func (c *Cluster) describe(view *state, request *kmsg.DescribeConfigsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
	for _, asked := range request.Resources {
		answer := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		switch t := view.topics[asked.ResourceName]; {
		case asked.ResourceType == kmsg.ConfigResourceTypeBroker:
			answer.Configs = describeBroker(view, asked.ResourceName)
		case t == nil:
			answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
		default:
			answer.Configs = slices.DeleteFunc(c.describeTopic(view, t, request.IncludeSynonyms), func(s setting) bool {
				return asked.ConfigNames != nil && !slices.Contains(asked.ConfigNames, s.Name)
			})
		}
		response.Resources = append(response.Resources, answer)
	}
	return response
}

// describeBroker gives the default retention in hours alone, as a stock Kafka does.
func describeBroker(view *state, name string) []setting {
	if name == "" {
		return nil // it has no cluster-wide defaults
	}
	millis, _ := strconv.Atoi(view.defaults["retention.ms"])
	settings := []setting{
		{Name: "log.retention.ms", Source: kmsg.ConfigSourceDefaultConfig},
		{Name: "log.retention.hours", Value: new(strconv.Itoa(millis / 3_600_000)), Source: kmsg.ConfigSourceStaticBrokerConfig},
	}
	id, _ := strconv.Atoi(name)
	for key, value := range view.brokers[id] {
		settings = append(settings, setting{Name: key, Value: &value, Source: kmsg.ConfigSourceDynamicBrokerConfig})
	}
	return append(settings,
		setting{Name: "num.partitions", Value: new(strconv.Itoa(defaultPartitions)), Source: kmsg.ConfigSourceStaticBrokerConfig},
		setting{Name: "default.replication.factor", Value: new(strconv.Itoa(brokerCount)), Source: kmsg.ConfigSourceStaticBrokerConfig})
}

func (c *Cluster) describeTopic(view *state, t *Topic, synonyms bool) []setting {
	const override = kmsg.ConfigSourceDynamicTopicConfig
	var settings []setting
	for key, inherited := range view.defaults {
		s := setting{Name: key, Value: &inherited, Source: kmsg.ConfigSourceDefaultConfig}
		if own, ok := t.Settings[key]; ok && (own != inherited || !slices.Contains(c.service.labelsAsDefault, key)) {
			s.Value, s.Source = &own, override
		}
		if slices.Contains(c.service.alwaysOverride, key) {
			s.Source = override
		}
		if c.service.relabel != nil {
			c.service.relabel(&s, inherited)
		}
		if synonyms && key != "retention.ms" && key != "segment.ms" {
			s.ConfigSynonyms = []kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{
				{Name: key, Value: s.Value, Source: s.Source},
				{Name: "log." + key, Value: &inherited, Source: kmsg.ConfigSourceDefaultConfig},
			}
		}
		settings = append(settings, s)
	}
	if _, ok := t.Settings[SecretSetting]; ok {
		settings = append(settings, setting{Name: SecretSetting, IsSensitive: true, Source: override})
	}
	if c.service.echoesCounts {
		settings = append(settings,
			setting{Name: "partition_count", Value: new(strconv.Itoa(len(t.Replicas))), Source: override},
			setting{Name: "replication_factor", Value: new(strconv.Itoa(len(t.Replicas[0]))), Source: override})
	}
	return settings
}

func (c *Cluster) listReassignments(request *kmsg.ListPartitionReassignmentsRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ListPartitionReassignmentsResponse)
	for name, t := range c.state.topics {
		moving := kmsg.ListPartitionReassignmentsResponseTopic{Topic: name}
		for partition := range t.Moving {
			moving.Partitions = append(moving.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
				Partition: partition, Replicas: t.shown(partition),
			})
		}
		if len(moving.Partitions) > 0 {
			response.Topics = append(response.Topics, moving)
		}
	}
	return response
}
