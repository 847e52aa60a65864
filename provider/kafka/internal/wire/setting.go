package wire

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

// MinInSync is the field of that setting, on a topic or on the cluster.
const MinInSync = resource.ConfigPrefix + "min.insync.replicas"

// Setting is one setting of a topic or a broker, as Kafka describes it.
type Setting = kmsg.DescribeConfigsResponseResourceConfig

// Signed returns a setting's value as Kafka would show it. Redpanda shows some -1 as the largest unsigned number.
func Signed(value string) string {
	if value == "18446744073709551615" {
		return "-1"
	}
	return value
}

// SettingsOf returns the settings among some fields, under the broker's names.
func SettingsOf[Value any](fields map[string]Value) map[string]Value {
	settings := map[string]Value{}
	for field, value := range fields {
		if key, isSetting := strings.CutPrefix(field, resource.ConfigPrefix); isSetting {
			settings[key] = value
		}
	}
	return settings
}

// TimeDefaults lists, in order of precedence, the broker settings behind each
// topic setting for which Kafka's synonyms leave out the coarser units.
var TimeDefaults = map[string][]string{
	"retention.ms":      {"log.retention.ms", "log.retention.minutes", "log.retention.hours"},
	"segment.ms":        {"log.roll.ms", "log.roll.hours"},
	"segment.jitter.ms": {"log.roll.jitter.ms", "log.roll.jitter.hours"},
	"flush.ms":          {"log.flush.interval.ms", "log.flush.scheduler.interval.ms"},
}

// InTopicUnits returns a broker's setting in milliseconds, if it is in a coarser unit.
func InTopicUnits(brokerSetting, value string) resource.Value {
	var scale int64
	switch {
	case strings.HasSuffix(brokerSetting, ".hours"):
		scale = 3_600_000
	case strings.HasSuffix(brokerSetting, ".minutes"):
		scale = 60_000
	default:
		return resource.Of(value)
	}
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		return resource.Value{}
	}
	return resource.Of(strconv.FormatInt(max(n*scale, -1), 10))
}

// DescribeBroker returns the named settings of one broker, or all if names is nil.
func (c *Cluster) DescribeBroker(ctx context.Context, b Broker, names []string) (map[string]Setting, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(b.ID)), ConfigNames: names,
	}}
	response, err := Ask[*kmsg.DescribeConfigsResponse](ctx, c.At(b.Address), request)
	if err != nil {
		return nil, err
	}
	if len(response.Resources) != 1 {
		return nil, errors.New("the broker's answer left out its settings")
	}
	answer := response.Resources[0]
	byName := map[string]Setting{}
	for _, setting := range answer.Configs {
		byName[setting.Name] = setting
	}
	return byName, WithGrant(BrokerError(answer.ErrorCode, answer.ErrorMessage), "DescribeConfigs on the cluster")
}

// AlterSettings touches only the given settings, which may be named as fields. An unset value resets one.
func (w *Writer) AlterSettings(of kmsg.ConfigResourceType, settings map[string]resource.Values) Operation {
	return Operation{
		Names:      slices.Sorted(maps.Keys(settings)),
		Permission: "AlterConfigs on the topic",
		Records:    func(name string) int { return 1 + len(settings[name]) },
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrIncrementalAlterConfigsRequest()
			request.ValidateOnly = w.ValidateOnly
			for _, name := range names {
				r := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: of, ResourceName: name}
				for _, field := range settings[name].Names() {
					edit := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: resource.ShortName(field), Op: kmsg.IncrementalAlterConfigOpDelete}
					if value := settings[name][field]; value.IsSet {
						edit.Op, edit.Value = kmsg.IncrementalAlterConfigOpSet, &value.Text
					}
					r.Configs = append(r.Configs, edit)
				}
				request.Resources = append(request.Resources, r)
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, r := range response.(*kmsg.IncrementalAlterConfigsResponse).Resources {
				answers[r.ResourceName] = BrokerError(r.ErrorCode, r.ErrorMessage)
			}
		},
	}
}
