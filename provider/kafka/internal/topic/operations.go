package topic

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// creation describes a new topic. A count of -1 takes the broker's default.
type creation struct {
	partitions int32
	factor     int16
	// fields holds its settings, among others.
	fields resource.Values
}

// records is what Kafka writes to create it: two, and one for each setting and partition.
func (c creation) records() int {
	records := 2 + int(max(c.partitions, 1))
	for field, value := range c.fields {
		if value.IsSet && strings.HasPrefix(field, resource.ConfigPrefix) {
			records++
		}
	}
	return records
}

func (c creation) settings() (settings []kmsg.CreateTopicsRequestTopicConfig) {
	for _, field := range c.fields.Names() {
		if key, isSetting := strings.CutPrefix(field, resource.ConfigPrefix); isSetting && c.fields[field].IsSet {
			settings = append(settings, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: new(c.fields[field].Text)})
		}
	}
	return settings
}

func createTopics(w *wire.Writer, creations map[string]creation) wire.Operation {
	return wire.Operation{
		Names:      slices.Sorted(maps.Keys(creations)),
		Permission: "Create on the topic",
		Records:    func(name string) int { return creations[name].records() },
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrCreateTopicsRequest()
			request.TimeoutMillis, request.ValidateOnly = w.BrokerTimeout(), w.ValidateOnly
			for _, name := range names {
				c := creations[name]
				request.Topics = append(request.Topics, kmsg.CreateTopicsRequestTopic{
					Topic: name, NumPartitions: c.partitions, ReplicationFactor: c.factor, Configs: c.settings(),
				})
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, t := range response.(*kmsg.CreateTopicsResponse).Topics {
				answers[t.Topic] = wire.BrokerError(t.ErrorCode, t.ErrorMessage)
			}
		},
	}
}

// deleteTopics deletes by ID, or by name where the ID is zero. What is already gone counts as deleted.
func deleteTopics(w *wire.Writer, ids map[string][16]byte) wire.Operation {
	byID := map[[16]byte]string{}
	for name, id := range ids {
		byID[id] = name
	}
	return wire.Operation{
		Names:      slices.Sorted(maps.Keys(ids)),
		Permission: "Delete on the topic",
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrDeleteTopicsRequest()
			request.TimeoutMillis, request.TopicNames = w.BrokerTimeout(), names
			for _, name := range names {
				t := kmsg.DeleteTopicsRequestTopic{TopicID: ids[name]}
				if t.TopicID == [16]byte{} {
					t.Topic = &name
				}
				request.Topics = append(request.Topics, t)
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, t := range response.(*kmsg.DeleteTopicsResponse).Topics {
				name, known := byID[t.TopicID]
				if !known || t.TopicID == [16]byte{} {
					name = wire.Text(t.Topic)
				}
				err := wire.BrokerError(t.ErrorCode, t.ErrorMessage)
				if errors.Is(err, kerr.UnknownTopicID) || errors.Is(err, kerr.UnknownTopicOrPartition) {
					err = nil
				}
				answers[name] = err
			}
		},
	}
}

// growTopics sets absolute counts, so that a repeat adds nothing.
func growTopics(w *wire.Writer, counts map[string]int32) wire.Operation {
	return wire.Operation{
		Names:      slices.Sorted(maps.Keys(counts)),
		Permission: "Alter on the topic",
		Records:    func(name string) int { return int(counts[name]) },
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrCreatePartitionsRequest()
			request.TimeoutMillis, request.ValidateOnly = w.BrokerTimeout(), w.ValidateOnly
			for _, name := range names {
				request.Topics = append(request.Topics, kmsg.CreatePartitionsRequestTopic{Topic: name, Count: counts[name]})
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, t := range response.(*kmsg.CreatePartitionsResponse).Topics {
				err := wire.BrokerError(t.ErrorCode, t.ErrorMessage)
				// Kafka gives the same code for the present count as for a lower one.
				if errors.Is(err, kerr.InvalidPartitions) && strings.HasPrefix(err.Error(), "Topic already has") {
					err = nil
				}
				answers[t.Topic] = err
			}
		},
	}
}

// replaceSettings drops every override that it is not given.
func replaceSettings(w *wire.Writer, settings map[string]map[string]string) wire.Operation {
	return wire.Operation{
		Names:      slices.Sorted(maps.Keys(settings)),
		Permission: "AlterConfigs on the topic",
		Records:    func(name string) int { return 1 + len(settings[name]) },
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterConfigsRequest()
			request.ValidateOnly = w.ValidateOnly
			for _, name := range names {
				r := kmsg.AlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}
				for _, key := range slices.Sorted(maps.Keys(settings[name])) {
					r.Configs = append(r.Configs, kmsg.AlterConfigsRequestResourceConfig{Name: key, Value: new(settings[name][key])})
				}
				request.Resources = append(request.Resources, r)
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, r := range response.(*kmsg.AlterConfigsResponse).Resources {
				answers[r.ResourceName] = wire.BrokerError(r.ErrorCode, r.ErrorMessage)
			}
		},
	}
}
