package pulsar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

// settingsKeep is how long the brokers' configuration is taken not to change.
const settingsKeep = 10 * time.Minute

// brokerSettings is what matters here of the brokers' configuration.
type brokerSettings struct {
	cluster string
	// defaults holds what a namespace inherits. Only a superuser can learn them.
	defaults resource.Fields
	read     time.Time
}

// defaultKeys maps a field to the broker setting that it inherits.
var defaultKeys = map[string]string{
	messageTTL:             "ttlDurationDefaultInSeconds",
	retentionTime:          "defaultRetentionTimeInMinutes",
	retentionSize:          "defaultRetentionSizeInMB",
	quotaSize:              "backlogQuotaDefaultLimitBytes",
	quotaTime:              "backlogQuotaDefaultLimitSecond",
	quotaPolicy:            "backlogQuotaDefaultRetentionPolicy",
	quotaTimePolicy:        "backlogQuotaDefaultRetentionPolicy",
	deletesIdle:            "brokerDeleteInactiveTopicsEnabled",
	idleMode:               "brokerDeleteInactiveTopicsMode",
	idleSeconds:            "brokerDeleteInactiveTopicsMaxInactiveDurationSeconds",
	"config.deduplication": "brokerDeduplicationEnabled",
	subscriptionExpiry:     "subscriptionExpirationTimeMinutes",
}

func (p *Provider) learnSettings(ctx context.Context) error {
	if time.Since(p.broker.read) < settingsKeep {
		return nil
	}
	var runtime map[string]any
	if err := p.api.Get(ctx, "brokers/configuration/runtime", &runtime); err != nil && !isAnswer(err) {
		return err
	}
	reported := textOf(runtime["clusterName"])
	if reported != "" && p.clusterName != "" && reported != p.clusterName {
		return fmt.Errorf("pulsar.clusterName is %s, but the broker belongs to %s. Check pulsar.url", p.clusterName, reported)
	}
	cluster := cmp.Or(reported, p.clusterName)
	if cluster == "" {
		var err error
		if cluster, err = p.onlyCluster(ctx); err != nil {
			return err
		}
	}
	p.broker = brokerSettings{cluster: cluster, defaults: defaultsOf(runtime), read: time.Now()}
	return nil
}

// isAnswer reports whether a read was turned down, as hosted services do in various ways.
func isAnswer(err error) bool {
	answer, ok := errors.AsType[*rest.Error](err)
	return ok && answer.Status < 500
}

func defaultsOf(runtime map[string]any) resource.Fields {
	defaults := resource.Fields{}
	for name, key := range defaultKeys {
		if text := textOf(runtime[key]); text != "" {
			defaults[name] = text
		}
	}
	// The older setting, in gigabytes, wins where it is set.
	if gigabytes, err := strconv.ParseFloat(textOf(runtime["backlogQuotaDefaultLimitGB"]), 64); err == nil && gigabytes > 0 {
		defaults[quotaSize] = strconv.FormatInt(int64(gigabytes*(1<<30)), 10)
	}
	return defaults
}

func (p *Provider) onlyCluster(ctx context.Context) (string, error) {
	var clusters []string
	if err := p.api.Get(ctx, "clusters", &clusters); err != nil {
		return "", err
	}
	if len(clusters) != 1 {
		return "", fmt.Errorf("only a superuser can ask which of Pulsar's clusters (%s) this is. Set pulsar.clusterName", strings.Join(clusters, ", "))
	}
	return clusters[0], nil
}
