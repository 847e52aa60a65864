package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// clusterSettings is what the brokers' views add up to.
type clusterSettings struct {
	resource.Live
	// views holds those of the brokers that answered, and silent the IDs of the others.
	views  []view
	silent []int32
	// restart holds the declared fields that are compared with each broker's own value.
	restart map[string]bool
	// disputed says that it is unreadable because some broker lags.
	disputed bool
}

func (s *clusterSettings) holds(field string, value resource.Value) bool {
	return s.Found && resource.BrokerConfig.Field(field).Equal(s.Fields.Get(field), value)
}

// combine reports every cluster-wide default, and of the brokers' own values only those that Git declares.
func (k *Kind) combine(c *wire.Cluster, views []view, declared resource.Fields) (s clusterSettings) {
	var failure error
	for _, v := range views {
		if v.err != nil {
			failure, s.silent = cmp.Or(failure, v.err), append(s.silent, v.ID)
		} else if s.views = append(s.views, v); !v.agreesWith(&s.views[0]) {
			s.disputed, s.Unreadable = true, wire.Disagree(s.views[0].Broker, v.Broker)
			return s
		}
	}
	if len(s.views) == 0 {
		s.Unreadable = failure.Error()
		return s
	}
	s.Live = resource.Live{Found: true, Fields: resource.Fields{}, Inherited: resource.Fields{}, Preset: map[string]bool{}}
	s.restart = map[string]bool{}
	for field, value := range s.views[0].defaults {
		s.addDefault(field, value)
	}
	for field, wanted := range declared {
		k.addDeclared(c, &s, field, wanted)
	}
	s.freezeWithout(s.silent)
	return s
}

const hiddenValue = "the broker does not show its value. Check the key's spelling; if it is a plugin's, list it in ignoreFields."

func (s *clusterSettings) addDefault(field string, value resource.Value) {
	s.Fields.Put(field, value)
	s.inherit(field)
	if !value.IsSet {
		wire.Note(&s.Frozen, field, hiddenValue)
	}
	// The controller copies this one from its own file. Where that cannot be compared, assume so.
	beneath := s.Inherited.Get(field)
	s.Preset[field] = !value.IsSet || field == wire.MinInSync && (!beneath.IsSet || beneath == value)
}

// inherit leaves the value unknown where the brokers' files differ, so that the data guard assumes the worst.
func (s *clusterSettings) inherit(field string) {
	key := resource.ShortName(field)
	beneath := s.views[0].beneath(key)
	if !slices.ContainsFunc(s.views, func(v view) bool { return v.beneath(key) != beneath }) {
		s.Inherited.Put(field, beneath)
	}
}

func (k *Kind) addDeclared(c *wire.Cluster, s *clusterSettings, field, wanted string) {
	if _, isDefault := s.views[0].defaults[field]; !isDefault {
		s.Preset[field] = true
	}
	unknown := slices.ContainsFunc(s.views, func(v view) bool { _, ok := v.own[resource.ShortName(field)]; return !ok })
	var obstacle string
	switch {
	case c.Dialect.NoDefaults != "":
		obstacle = c.Dialect.NoDefaults
		s.addOwn(field, wanted)
	case unknown:
		obstacle = "the brokers have no setting of that name, though they would accept it. Check its spelling, and the brokers' version."
	case s.views[0].needsRestart(field):
		obstacle = k.whyNoRoll(field, wanted)
		s.addOwn(field, wanted)
	default:
		obstacle = whyNoDefaults(c)
		s.inherit(field)
	}
	if obstacle != "" && !s.holds(field, resource.Of(wanted)) {
		wire.Note(&s.Fixed, field, obstacle)
	}
}

// addOwn reports the value of the first broker that lacks the wanted one, if any does.
func (s *clusterSettings) addOwn(field, wanted string) {
	s.restart[field] = true
	described := resource.BrokerConfig.Field(field)
	shown := s.views[max(0, slices.IndexFunc(s.views, func(v view) bool { return !v.has(resource.Fields{field: wanted}) }))]
	s.Fields.Put(field, shown.value(field, wanted))

	var each []string
	uneven := false
	for _, v := range s.views {
		value := v.value(field, wanted)
		uneven = uneven || !described.Equal(value, s.Fields.Get(field))
		each = append(each, fmt.Sprintf("%s on broker %d", described.Human(value), v.ID))
		if v.own[resource.ShortName(field)].IsSensitive {
			wire.Note(&s.Frozen, field, hiddenValue)
		}
	}
	if uneven {
		wire.Note(&s.Uneven, field, "it is "+strings.Join(each, ", "))
	}
}

// freezeWithout leaves undecided what an absent broker may hold another value of.
func (s *clusterSettings) freezeWithout(absent []int32) {
	if len(absent) == 0 {
		return
	}
	for field := range s.restart {
		delete(s.Fields, field)
		wire.Note(&s.Frozen, field, fmt.Sprintf("broker %d is down or restarting. If it is gone for good, unregister it.", slices.Min(absent)))
	}
}

func (k *Kind) whyNoRoll(field, wanted string) string {
	switch key := resource.ShortName(field); {
	case len(k.Roll.Command) == 0:
		return "it needs a restart of each broker. Set it in their files and restart them one at a time, or configure kafka.roll to have that done."
	case !slices.Contains(k.Roll.Keys, key):
		return "it needs a restart of each broker, and kafka.roll.keys does not list it. List it there, or set it in the brokers' files and restart them one at a time."
	case strings.ContainsFunc(wanted, unicode.IsControl):
		// In a properties file, the next line would set a key that the operator never allowed.
		return "its value has a line break or another control character. Write it on one line."
	}
	return ""
}
