package scenario

import (
	"errors"
	"reflect"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Live is a topic as the brokers have it.
type Live struct {
	Exists     bool
	ID         string
	Partitions int
	Config     map[string]string // its own overrides
}

// Live reads the topic from every broker, uncached, until they agree.
func (t *Topic) Live() Live {
	t.s.t.Helper()
	var agreed Live
	t.s.Await("the brokers to agree on "+t.Name, func() bool {
		for i, broker := range t.s.client.SeedBrokers() {
			live, err := t.readFrom(broker)
			if err != nil {
				t.s.t.Logf("reading %s: %v", t.Name, err)
				return false
			}
			if i > 0 && !reflect.DeepEqual(live, agreed) {
				return false
			}
			agreed = live
		}
		return true
	})
	return agreed
}

func (t *Topic) readFrom(broker kmsg.Requestor) (Live, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.Name}}
	response, err := request.RequestWith(t.s.t.Context(), broker)
	if err != nil {
		return Live{}, err
	}
	topic := response.Topics[0]
	if err := kerr.ErrorForCode(topic.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return Live{}, nil
	} else if err != nil {
		return Live{}, err
	}
	config, err := t.overridesOn(broker)
	return Live{Exists: true, ID: kadm.TopicID(topic.TopicID).String(), Partitions: len(topic.Partitions), Config: config}, err
}

func (t *Topic) overridesOn(broker kmsg.Requestor) (map[string]string, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.Name}}
	response, err := request.RequestWith(t.s.t.Context(), broker)
	if err != nil {
		return nil, err
	}
	overrides := map[string]string{}
	for _, config := range response.Resources[0].Configs {
		if config.Source == kmsg.ConfigSourceDynamicTopicConfig && config.Value != nil {
			overrides[config.Name] = *config.Value
		}
	}
	return overrides, kerr.ErrorForCode(response.Resources[0].ErrorCode)
}
