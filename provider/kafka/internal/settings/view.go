package settings

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// view is one broker's answer about the cluster's defaults and about itself.
type view struct {
	wire.Broker
	// defaults holds the cluster-wide values by field. One that the broker hides is unset.
	defaults resource.Values
	own      map[string]wire.Setting
	err      error
}

// viewsOf asks the brokers side by side. With own, each also describes the named keys of its own, or all.
func viewsOf(ctx context.Context, c *wire.Cluster, brokers []wire.Broker, own bool, keys []string) []view {
	return wire.SideBySide(brokers, func(b wire.Broker) view {
		request := kmsg.NewPtrDescribeConfigsRequest()
		request.IncludeSynonyms = own
		request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: clusterDefaults}}
		if own {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(b.ID)), ConfigNames: keys,
			})
		}
		v := view{Broker: b, defaults: resource.Values{}, own: map[string]wire.Setting{}}
		v.err = v.fill(ctx, c, request)
		return v
	})
}

func (v *view) fill(ctx context.Context, c *wire.Cluster, request *kmsg.DescribeConfigsRequest) error {
	response, err := wire.Ask[*kmsg.DescribeConfigsResponse](ctx, c.At(v.Address), request)
	if err != nil {
		return err
	}
	if len(response.Resources) != len(request.Resources) {
		return errors.New("the broker's answer left out its settings")
	}
	for _, answer := range response.Resources {
		if err := wire.BrokerError(answer.ErrorCode, answer.ErrorMessage); err != nil {
			return wire.WithGrant(err, "DescribeConfigs on the cluster")
		}
		for _, setting := range answer.Configs {
			switch field := resource.ConfigPrefix + setting.Name; {
			case resource.BrokerConfig.Refuses(field) != "": // secrets and throttles go no further
			case answer.ResourceName != clusterDefaults:
				v.own[setting.Name] = setting
			case isDynamic(setting.Source):
				v.defaults[field] = shownValue(setting)
			}
		}
	}
	return nil
}

func isDynamic(source kmsg.ConfigSource) bool {
	return source == kmsg.ConfigSourceDynamicDefaultBrokerConfig || source == kmsg.ConfigSourceDynamicBrokerConfig
}

func shownValue(setting wire.Setting) resource.Value {
	if setting.IsSensitive || setting.Value == nil {
		return resource.Value{}
	}
	return resource.Of(wire.Signed(*setting.Value))
}

func (v *view) agreesWith(other *view) bool { return maps.Equal(v.defaults, other.defaults) }

// value returns the broker's own value, spelt as wanted if only the spaces in a list differ.
func (v *view) value(field, wanted string) resource.Value {
	setting := v.own[resource.ShortName(field)]
	value, items := shownValue(setting), strings.Split(wanted, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	if value == resource.Of(strings.Join(items, ",")) {
		return resource.Of(wanted)
	}
	return value
}

// has reports whether the broker runs with all of these settings.
func (v *view) has(settings resource.Fields) bool {
	for field, wanted := range settings {
		if !resource.BrokerConfig.Field(field).Equal(v.value(field, wanted), resource.Of(wanted)) {
			return false
		}
	}
	return true
}

// needsRestart also covers what Kafka changes in place only for one listener of one broker.
func (v *view) needsRestart(field string) bool {
	key := resource.ShortName(field)
	setting, described := v.own[key]
	_, isDefault := v.defaults[field]
	return described && !isDefault && (setting.ReadOnly || resource.MatchAny([]string{"ssl.*", "sasl.*", "listener.*", "principal.builder.class", "config.providers"}, key))
}

// beneath returns what the broker's file, or else Kafka, gives a key that has no dynamic value.
func (v *view) beneath(key string) resource.Value {
	keys := []string{key}
	for _, behind := range wire.TimeDefaults {
		if behind[0] == key {
			keys = behind
		}
	}
	for _, key := range keys {
		setting := v.own[key]
		if value := shownValue(setting); value.IsSet && !isDynamic(setting.Source) {
			return inTopicUnitsIf(len(keys) > 1, key, value.Text)
		}
		for _, synonym := range setting.ConfigSynonyms {
			if !isDynamic(synonym.Source) && synonym.Value != nil && !setting.IsSensitive {
				return inTopicUnitsIf(len(keys) > 1, synonym.Name, *synonym.Value)
			}
		}
	}
	return resource.Value{}
}

func inTopicUnitsIf(isTime bool, key, value string) resource.Value {
	if isTime {
		return wire.InTopicUnits(key, value)
	}
	return resource.Of(value)
}
