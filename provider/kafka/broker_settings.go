package kafka

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

// timeDefaults lists, in order of precedence, the broker settings behind each
// topic setting for which Kafka's synonyms leave out the coarser units.
var timeDefaults = map[string][]string{
	"retention.ms":      {"log.retention.ms", "log.retention.minutes", "log.retention.hours"},
	"segment.ms":        {"log.roll.ms", "log.roll.hours"},
	"segment.jitter.ms": {"log.roll.jitter.ms", "log.roll.jitter.hours"},
	"flush.ms":          {"log.flush.interval.ms", "log.flush.scheduler.interval.ms"},
}

// brokerSettings holds the few settings of one broker that bear on topics.
type brokerSettings struct {
	byName map[string]describedSetting
	err    error
}

// brokerSettings asks each reachable broker about itself.
func (c *cluster) brokerSettings(ctx context.Context) map[int32]*brokerSettings {
	names := []string{leaderRate, followerRate}
	for _, behind := range timeDefaults {
		names = append(names, behind...)
	}
	all := map[int32]*brokerSettings{}
	var asking sync.WaitGroup
	for _, b := range c.reachable {
		settings := &brokerSettings{}
		all[b.id] = settings
		asking.Go(func() { settings.byName, settings.err = c.describeBroker(ctx, b, names) })
	}
	asking.Wait()
	return all
}

// describeBroker returns the named settings of one broker, or all if names is nil.
func (c *cluster) describeBroker(ctx context.Context, b broker, names []string) (map[string]describedSetting, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(b.id)), ConfigNames: names,
	}}
	response, err := ask[*kmsg.DescribeConfigsResponse](ctx, c.pool, line{address: b.address}, request)
	if err != nil {
		return nil, err
	}
	if len(response.Resources) != 1 {
		return nil, errors.New("the broker's answer left out its settings")
	}
	answer := response.Resources[0]
	byName := map[string]describedSetting{}
	for _, setting := range answer.Configs {
		byName[setting.Name] = setting
	}
	return byName, explain(brokerError(answer.ErrorCode, answer.ErrorMessage), "DescribeConfigs on the cluster")
}

// beneath returns what a topic would inherit without this override, unset if that is unknown.
func (b *brokerSettings) beneath(override *describedSetting) resource.Value {
	for _, synonym := range override.ConfigSynonyms {
		if synonym.Source != kmsg.ConfigSourceDynamicTopicConfig && synonym.Value != nil {
			return inTopicUnits(synonym.Name, *synonym.Value)
		}
	}
	for _, name := range timeDefaults[override.Name] {
		if value := b.byName[name].Value; value != nil {
			return inTopicUnits(name, *value)
		}
	}
	return resource.Value{}
}

func inTopicUnits(brokerSetting, value string) resource.Value {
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
