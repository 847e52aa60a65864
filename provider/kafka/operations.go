package kafka

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

func sortedNames[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// creation describes a new topic. A count of -1 takes the broker's default.
type creation struct {
	partitions int32
	factor     int16
	// fields holds its settings, among others.
	fields resource.Values
}

func (c creation) settings() (settings []kmsg.CreateTopicsRequestTopicConfig) {
	for _, field := range c.fields.Names() {
		if key, isSetting := strings.CutPrefix(field, resource.ConfigPrefix); isSetting && c.fields[field].IsSet {
			settings = append(settings, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: new(c.fields[field].Text)})
		}
	}
	return settings
}

func (w *writer) createTopics(creations map[string]creation) operation {
	return operation{
		names:      sortedNames(creations),
		permission: "Create on the topic",
		records: func(name string) int {
			return 2 + len(creations[name].settings()) + int(max(creations[name].partitions, 1))
		},
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrCreateTopicsRequest()
			request.TimeoutMillis, request.ValidateOnly = w.brokerTimeout(), w.validateOnly
			for _, name := range names {
				c := creations[name]
				request.Topics = append(request.Topics, kmsg.CreateTopicsRequestTopic{
					Topic: name, NumPartitions: c.partitions, ReplicationFactor: c.factor, Configs: c.settings(),
				})
			}
			return request
		},
		answers: func(response kmsg.Response) map[string]error {
			answers := map[string]error{}
			for _, t := range response.(*kmsg.CreateTopicsResponse).Topics {
				answers[t.Topic] = brokerError(t.ErrorCode, t.ErrorMessage)
			}
			return answers
		},
	}
}

// deleteTopics deletes by ID, or by name where the ID is zero. What is already gone counts as deleted.
func (w *writer) deleteTopics(ids map[string][16]byte) operation {
	byID := map[[16]byte]string{}
	for name, id := range ids {
		byID[id] = name
	}
	return operation{
		names:      sortedNames(ids),
		permission: "Delete on the topic",
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrDeleteTopicsRequest()
			request.TimeoutMillis, request.TopicNames = w.brokerTimeout(), names
			for _, name := range names {
				t := kmsg.DeleteTopicsRequestTopic{TopicID: ids[name]}
				if t.TopicID == [16]byte{} {
					t.Topic = &name
				}
				request.Topics = append(request.Topics, t)
			}
			return request
		},
		answers: func(response kmsg.Response) map[string]error {
			answers := map[string]error{}
			for _, t := range response.(*kmsg.DeleteTopicsResponse).Topics {
				name, known := byID[t.TopicID]
				if !known || t.TopicID == [16]byte{} {
					name = text(t.Topic)
				}
				err := brokerError(t.ErrorCode, t.ErrorMessage)
				if errors.Is(err, kerr.UnknownTopicID) || errors.Is(err, kerr.UnknownTopicOrPartition) {
					err = nil
				}
				answers[name] = err
			}
			return answers
		},
	}
}

// growTopics sets absolute counts, so that a repeat adds nothing.
func (w *writer) growTopics(counts map[string]int32) operation {
	return operation{
		names:      sortedNames(counts),
		permission: "Alter on the topic",
		records:    func(name string) int { return int(counts[name]) },
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrCreatePartitionsRequest()
			request.TimeoutMillis, request.ValidateOnly = w.brokerTimeout(), w.validateOnly
			for _, name := range names {
				request.Topics = append(request.Topics, kmsg.CreatePartitionsRequestTopic{Topic: name, Count: counts[name]})
			}
			return request
		},
		answers: func(response kmsg.Response) map[string]error {
			answers := map[string]error{}
			for _, t := range response.(*kmsg.CreatePartitionsResponse).Topics {
				err := brokerError(t.ErrorCode, t.ErrorMessage)
				// Kafka gives the same code for the present count as for a lower one.
				if errors.Is(err, kerr.InvalidPartitions) && strings.HasPrefix(err.Error(), "Topic already has") {
					err = nil
				}
				answers[t.Topic] = err
			}
			return answers
		},
	}
}

// alterSettings touches only the given keys; an unset value resets its key.
func (w *writer) alterSettings(of kmsg.ConfigResourceType, settings map[string]resource.Values) operation {
	return operation{
		names:      sortedNames(settings),
		permission: "AlterConfigs on the topic",
		records:    func(name string) int { return 1 + len(settings[name]) },
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrIncrementalAlterConfigsRequest()
			request.ValidateOnly = w.validateOnly
			for _, name := range names {
				r := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: of, ResourceName: name}
				for _, key := range settings[name].Names() {
					edit := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOpDelete}
					if value := settings[name][key]; value.IsSet {
						edit.Op, edit.Value = kmsg.IncrementalAlterConfigOpSet, &value.Text
					}
					r.Configs = append(r.Configs, edit)
				}
				request.Resources = append(request.Resources, r)
			}
			return request
		},
		answers: func(response kmsg.Response) map[string]error {
			answers := map[string]error{}
			for _, r := range response.(*kmsg.IncrementalAlterConfigsResponse).Resources {
				answers[r.ResourceName] = brokerError(r.ErrorCode, r.ErrorMessage)
			}
			return answers
		},
	}
}

// replaceSettings drops every override that it is not given.
func (w *writer) replaceSettings(settings map[string]map[string]string) operation {
	return operation{
		names:      sortedNames(settings),
		permission: "AlterConfigs on the topic",
		records:    func(name string) int { return 1 + len(settings[name]) },
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterConfigsRequest()
			request.ValidateOnly = w.validateOnly
			for _, name := range names {
				r := kmsg.AlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}
				for _, key := range sortedNames(settings[name]) {
					r.Configs = append(r.Configs, kmsg.AlterConfigsRequestResourceConfig{Name: key, Value: new(settings[name][key])})
				}
				request.Resources = append(request.Resources, r)
			}
			return request
		},
		answers: func(response kmsg.Response) map[string]error {
			answers := map[string]error{}
			for _, r := range response.(*kmsg.AlterConfigsResponse).Resources {
				answers[r.ResourceName] = brokerError(r.ErrorCode, r.ErrorMessage)
			}
			return answers
		},
	}
}
