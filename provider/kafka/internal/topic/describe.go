package topic

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"unique"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// leanDescribe is a DescribeConfigs request whose answer's strings point into
// the network buffer. Nearly all are repeats, so only those kept are copied.
type leanDescribe struct{ *kmsg.DescribeConfigsRequest }

func (r leanDescribe) ResponseKind() kmsg.Response {
	return leanDescription{r.DescribeConfigsRequest.ResponseKind().(*kmsg.DescribeConfigsResponse)}
}

type leanDescription struct{ *kmsg.DescribeConfigsResponse }

func (r leanDescription) ReadFrom(raw []byte) error { return r.UnsafeReadFrom(raw) }

// describer turns a broker's descriptions into fields. It is safe for concurrent use.
type describer struct {
	*wire.Cluster
	// defaults is set for a careful read, to tell what overridden settings would inherit.
	defaults *brokerSettings
	// only names the settings to ask for; nil asks for all.
	only   []string
	shared sharedFields
}

// describe adds their fields to the topics that exist.
func (d *describer) describe(ctx context.Context, conn wire.Conn, found map[string]topic) error {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.IncludeSynonyms = d.defaults != nil
	for name, t := range found {
		if t.Found {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, ConfigNames: d.only,
			})
		}
	}
	if len(request.Resources) == 0 {
		return nil
	}
	response, err := wire.Ask[leanDescription](ctx, conn, leanDescribe{request})
	if err != nil {
		return err
	}
	answers := make(map[string]*kmsg.DescribeConfigsResponseResource, len(response.Resources))
	for i := range response.Resources {
		answers[response.Resources[i].ResourceName] = &response.Resources[i]
	}
	var buffers scratch
	for _, asked := range request.Resources {
		name := asked.ResourceName
		switch answer := answers[name]; {
		case answer == nil:
			found[name] = unsettled("the broker's answer left out its settings")
		case answer.ErrorCode == kerr.TopicAuthorizationFailed.Code:
			found[name] = unreadable("not authorised to read its settings. Grant DescribeConfigs on the topic")
		case answer.ErrorCode != 0:
			found[name] = unsettled("reading its settings: " + wire.BrokerError(answer.ErrorCode, answer.ErrorMessage).Error())
		default:
			found[name] = d.withSettings(found[name], answer.Configs, response.Version, &buffers)
		}
	}
	return nil
}

type pair struct{ key, value string }

// scratch is reused from one topic to the next.
type scratch struct {
	own, inherited []pair
	fingerprint    []byte
}

func (d *describer) withSettings(t topic, settings []wire.Setting, version int16, s *scratch) topic {
	s.own, s.inherited, t.Fixed = s.own[:0], s.inherited[:0], d.Fixed
	for i := range settings {
		setting := &settings[i]
		if slices.Contains(d.Dialect.NotSettings, setting.Name) {
			continue
		}
		overridden := setting.Source == kmsg.ConfigSourceDynamicTopicConfig || version == 0 && !setting.IsDefault
		switch {
		case setting.IsSensitive || setting.Value == nil:
			if overridden {
				t.freeze("the broker does not show its value", resource.ConfigPrefix+setting.Name)
			}
		case d.Dialect.Masks != nil && d.Dialect.Masks(setting.Name, *setting.Value) != "":
			t.freeze(d.Dialect.Masks(setting.Name, *setting.Value), resource.ConfigPrefix+setting.Name)
		case overridden:
			t.throttled = d.addOverride(setting, s) || t.throttled
			d.markImplied(&t, setting, true)
		default:
			shown := pair{setting.Name, wire.Signed(*setting.Value)}
			s.inherited = append(s.inherited, shown)
			if d.markImplied(&t, setting, false) || slices.Contains(d.Dialect.AlwaysOwn, setting.Name) {
				s.own = append(s.own, shown)
			}
		}
	}
	if t.throttled {
		t.Leftover = resource.ReplicationFactor
	}
	intrinsics := t.intrinsics()
	t.Fields = d.shared.fields(intrinsics[:], s.own, s)
	t.Inherited = d.shared.fields(nil, s.inherited, s)
	return t
}

// markImplied reports whether the value is one that Live.Implied is for.
func (d *describer) markImplied(t *topic, setting *wire.Setting, overridden bool) bool {
	if d.Dialect.Implies == nil || !d.Dialect.Implies(setting.Name, *setting.Value, overridden) {
		return false
	}
	if t.Implied == nil {
		t.Implied = map[string]bool{}
	}
	t.Implied[resource.ConfigPrefix+setting.Name] = true
	return true
}

// addOverride leaves out our own replication throttle, and reports whether it was there.
func (d *describer) addOverride(setting *wire.Setting, s *scratch) (throttled bool) {
	value := wire.Signed(*setting.Value)
	if setting.Name == leaderReplicas || setting.Name == followerReplicas {
		value, throttled = withoutOurThrottle(value)
	}
	if !throttled || value != "" {
		s.own = append(s.own, pair{setting.Name, value})
	}
	if d.defaults != nil {
		if inherited := d.defaults.beneath(setting); inherited.IsSet {
			s.inherited = append(s.inherited, pair{setting.Name, wire.Signed(inherited.Text)})
		}
	}
	return throttled
}

// sharedFields hands out one map for each distinct content, since most topics are alike.
type sharedFields struct {
	mu            sync.Mutex
	byFingerprint map[string]resource.Fields
}

func (f *sharedFields) fields(intrinsics, settings []pair, s *scratch) resource.Fields {
	slices.SortFunc(settings, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	s.fingerprint = appendPairs(appendPairs(s.fingerprint[:0], intrinsics), settings)

	f.mu.Lock()
	defer f.mu.Unlock()
	if known, ok := f.byFingerprint[string(s.fingerprint)]; ok {
		return known
	}
	fields := make(resource.Fields, len(intrinsics)+len(settings))
	for _, p := range intrinsics {
		fields[p.key] = p.value
	}
	for _, p := range settings {
		fields[intern(resource.ConfigPrefix+p.key)] = intern(p.value)
	}
	if f.byFingerprint == nil {
		f.byFingerprint = map[string]resource.Fields{}
	}
	f.byFingerprint[string(s.fingerprint)] = fields
	return fields
}

func appendPairs(buffer []byte, pairs []pair) []byte {
	for _, p := range pairs {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(p.key))), p.key...)
		buffer = append(binary.AppendUvarint(buffer, uint64(len(p.value))), p.value...)
	}
	return buffer
}

// intern returns a shared copy, which does not keep the network buffer alive.
func intern(s string) string { return unique.Make(s).Value() }
