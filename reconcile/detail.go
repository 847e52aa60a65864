package reconcile

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/access"
	"topicsync/reconcile/resource"
)

// This file keeps what a pass has read anyway, so that a page can show a resource without asking a broker.

// Detail is all that a pass knew of one resource.
type Detail struct {
	Resource
	Settings []Setting `json:"settings"`
	// Text is a schema's, as Git has it.
	Text string `json:"text,omitempty"`
	// Access is who can do what on it, or what it can do. AccessUnknown says why that is not known, if it is not.
	Access        []Entry `json:"access"`
	Denials       []Entry `json:"denials"`
	AccessUnknown string  `json:"accessUnknown,omitempty"`
	// Related holds the defined resources that it uses or that use it, such as a topic's schemas and connectors.
	Related []resource.Key `json:"related"`
}

// Setting is one field of a resource.
type Setting struct {
	Field     string         `json:"field"`
	Git       resource.Value `json:"git"`
	Live      resource.Value `json:"live"`
	Inherited resource.Value `json:"inherited"`
	// Read is false if Live and Inherited are not known.
	Read bool `json:"read"`
	// Line is where the definition has it, if it has it itself.
	Line int `json:"line,omitempty"`
}

// PagePath returns the address of a resource's page, from the front page.
func PagePath(cluster string, key resource.Key) string {
	return "resources/" + url.PathEscape(cluster) + "/" + url.PathEscape(key.Kind) + "/" + url.PathEscape(key.Name)
}

// values is as much of a resource.Live as a page shows.
type values struct{ own, inherited resource.Fields }

// sighting is what one cluster's pass has kept.
type sighting struct {
	cluster, broker string
	set             *manifest.Set
	live            map[resource.Key]values
	defaults        resource.Fields
	// access is nil if it could not be read, and then errAccess says why.
	access    access.State
	errAccess error
}

// keepValues has a pass that is to be shown hold on to what it reads.
func (p *pass) keepValues(wanted []provider.Want, lives []resource.Live) {
	for i := 0; i < len(lives) && p.seen != nil; i++ {
		if live := &lives[i]; live.Found && live.Unreadable == "" {
			p.seen.live[wanted[i].Key] = values{live.Fields, live.Inherited}
		}
	}
}

// keepWritten brings a resource's values up to what its writes have made of them.
func (p *pass) keepWritten(change provider.Change, result provider.Result) {
	if change.Key.Kind == resource.BrokerConfig.Name {
		p.defaults = topicDefaults{}
	}
	if p.seen == nil || !result.After.Found {
		return
	}
	own := resource.Fields{}
	maps.Copy(own, change.Before.Fields)
	for name := range change.Set {
		if result.Refused[name]+result.Failed[name]+result.Abandoned[name]+result.Running[name] == "" {
			own.Put(name, result.After.Fields.Get(name))
		}
	}
	now := values{own, change.Before.Inherited}
	if change.Creates() {
		now = values{result.After.Fields, result.After.Inherited}
	}
	p.seen.live[change.Key] = now
}

// keepAccess costs no request: Kafka's provider has every ACL from its listing, and on Pulsar what was read has to do.
func (p *pass) keepAccess(ctx context.Context, s *stock) {
	if p.seen != nil && p.Broker == resource.Kafka {
		p.seen.access, p.seen.errAccess = p.liveAccess(ctx, s.Keys, nil)
	} else if p.seen != nil {
		p.seen.access = access.State{}
		for key, v := range p.seen.live {
			p.seen.access[key] = v.own
		}
	}
}

// topicDefaults is what Kafka's topics inherit. A quick read does not show it for a setting that a topic overrides.
type topicDefaults struct {
	fields resource.Fields
	read   time.Time
}

// keepDefaults now and then reads one topic carefully, which tells them for every topic.
func (p *pass) keepDefaults(ctx context.Context) {
	const every = 10 * time.Minute
	if p.seen == nil || p.Broker != resource.Kafka {
		return
	}
	for key := range p.seen.live {
		if now := p.cfg.Clock.Now(); now.Sub(p.defaults.read) < every {
			break
		} else if key.Kind == resource.Topic.Name {
			p.defaults = topicDefaults{read: now}
			if lives, err := p.ask(ctx, provider.Query{Wanted: []provider.Want{{Key: key}}, Careful: true}); err == nil {
				p.defaults.fields = lives[0].Inherited
			}
		}
	}
	p.seen.defaults = p.defaults.fields
}

// Find returns a resource's place in the report, or nil.
func (r *Report) Find(cluster string, key resource.Key) *Resource {
	i, found := slices.BinarySearchFunc(r.Resources, key, func(res Resource, key resource.Key) int {
		return cmp.Or(cmp.Compare(res.Cluster, cluster), res.Compare(key))
	})
	if !found {
		return nil
	}
	return &r.Resources[i]
}

// Detail describes a resource of the report. It is empty but for that unless the pass had Options.KeepDetails.
func (r *Report) Detail(res *Resource) Detail {
	d, seen := Detail{Resource: *res, Settings: []Setting{}, Access: []Entry{}, Denials: []Entry{}, Related: []resource.Key{}}, r.seen[res.Cluster]
	if seen == nil {
		return d
	}
	def := cmp.Or(seen.set.Definitions[res.Key], &resource.Definition{})
	d.Settings, d.Text, d.Related = seen.settings(res, def), def.Texts[def.Fields[resource.SchemaText]], seen.related(res.Key, def)
	switch {
	case resource.KindNamed(res.Kind).Singleton || res.Kind == resource.Schema.Name || res.Kind == resource.Connector.Name:
	case seen.access == nil:
		d.AccessUnknown, _, _ = strings.Cut(cmp.Or(textOf(seen.errAccess), "the cluster was not read"), ". ")
	default:
		for _, row := range seen.access.About(res.Key) {
			if entry := entryOf(seen.cluster, seen.set, row); row.Denies {
				d.Denials = append(d.Denials, entry)
			} else {
				d.Access = append(d.Access, entry)
			}
		}
	}
	return d
}

func (s *sighting) settings(res *Resource, def *resource.Definition) []Setting {
	live, read := s.live[res.Key]
	names := slices.Concat(slices.Collect(maps.Keys(def.Fields)), slices.Collect(maps.Keys(live.own)), slices.Collect(maps.Keys(live.inherited)))
	slices.Sort(names)
	all := []Setting{}
	for _, name := range slices.Compact(names) {
		inherited := live.inherited.Get(name)
		if !inherited.IsSet && read && res.Kind == resource.Topic.Name {
			inherited = s.defaults.Get(name)
		}
		own := resource.KindNamed(res.Kind).Field(name).Shown(live.own.Get(name))
		all = append(all, Setting{name, def.Fields.Get(name), own, inherited, read, def.Lines[name]})
	}
	return all
}

func (s *sighting) related(key resource.Key, def *resource.Definition) []resource.Key {
	keys := resource.KindNamed(key.Kind).Needs(def.Fields)
	switch topic, isTopics := resource.TopicOfSubject(key.Name); {
	case key.Kind == resource.Topic.Name:
		keys = append(keys, resource.Key{Kind: resource.Schema.Name, Name: key.Name + "-key"}, resource.Key{Kind: resource.Schema.Name, Name: key.Name + "-value"})
	case key.Kind == resource.Schema.Name && isTopics:
		keys = append(keys, resource.Key{Kind: resource.Topic.Name, Name: topic})
	case isUser(key):
		keys = append(keys, resource.Key{Kind: resource.Principal.Name, Name: key.Name}, resource.Key{Kind: resource.Credential.Name, Name: key.Name})
	case s.broker == resource.Pulsar:
		keys = access.Lineage(key)
	}
	for other, def := range s.set.Definitions {
		if kind := resource.KindNamed(other.Kind); kind.Setting != "" && slices.Contains(kind.Needs(def.Fields), key) {
			keys = append(keys, other)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return append([]resource.Key{}, slices.DeleteFunc(slices.Compact(keys), func(other resource.Key) bool { return other == key || s.set.Definitions[other] == nil })...)
}
