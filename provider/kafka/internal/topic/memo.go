package topic

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
)

// memo is Live.Memo: what tells our rates from other people's once a move has ended.
type memo struct {
	// Rate is what we would set.
	Rate int64 `json:"rate"`
	// Others holds the rates that were there before, and were not ours.
	Others []rate `json:"others,omitempty"`
}

// rate is one throttle rate on one broker. Value is empty if the broker hides it.
type rate struct {
	Broker int32  `json:"broker"`
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
}

// is reports whether the rate has, or may have, this value.
func (r rate) is(value int64) bool { return r.Value == "" || r.Value == strconv.FormatInt(value, 10) }

// ownRates lists the rates that are set on single brokers.
func ownRates(settings map[int32]*brokerSettings) (rates []rate, err error) {
	for _, id := range slices.Sorted(maps.Keys(settings)) {
		err = cmp.Or(err, settings[id].err)
		for _, key := range rateKeys {
			if setting := settings[id].byName[key]; setting.Source == kmsg.ConfigSourceDynamicBrokerConfig {
				rates = append(rates, rate{id, key, wire.Text(setting.Value)})
			}
		}
	}
	return rates, err
}

// noteThrottles returns the memo for a move that starts now.
func (k *Kind) noteThrottles(ctx context.Context, read *carefulReader) (string, error) {
	if read.Dialect.FactorSetting != "" || !read.CanReplicate() {
		return "", nil
	}
	present, err := ownRates(read.settings)
	if err != nil && !wire.IsRefusal(err) {
		return "", err
	}
	m := memo{Rate: k.Throttle, Others: present}
	likeOurs := func(r rate) bool { return r.is(m.Rate) }
	if slices.ContainsFunc(present, likeOurs) {
		// Another move of ours may have set it, and the last to end has to clear it.
		marked, err := anyThrottled(ctx, read.Cluster)
		if err != nil {
			return "", err
		}
		if marked {
			m.Others = slices.DeleteFunc(present, likeOurs)
		}
	}
	encoded, err := json.Marshal(m)
	return string(encoded), err
}

func anyThrottled(ctx context.Context, c *wire.Cluster) (bool, error) {
	all, err := layouts(ctx, c.At(c.Entry), nil)
	if err != nil {
		return false, err
	}
	all, err = (&describer{Cluster: c}).readFrom(ctx, c.Entry, slices.Sorted(maps.Keys(all)), all)
	return slices.ContainsFunc(slices.Collect(maps.Values(all)), func(t topic) bool { return t.throttled }), err
}

// setBy reports whether a rate is one that this change, or a move that overlapped it, set.
func (b *batch) setBy(a *attempt, r rate) bool {
	var m memo
	if json.Unmarshal([]byte(a.Memo), &m) != nil {
		return a.now.throttled && r.is(b.throttleRate)
	}
	return (r.is(m.Rate) || r.is(b.throttleRate)) && !slices.Contains(m.Others, r)
}
