package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/resource"
)

// undefined returns what discovery should look at: what is on the cluster or on
// offer, and that Git, the record and earlier decisions say nothing about.
func (p *pass) undefined(s *stock, handled planned) []resource.Key {
	if p.Discover == DiscoverNone || p.commit != p.refs.Head() {
		return nil
	}
	// What is in the way of a defined name would be offered as an error.
	obstacles := map[resource.Key]bool{}
	for key, planned := range handled {
		if planned.Obstacle != "" {
			obstacles[resource.Key{Kind: key.Kind, Name: s.inTheWay(key)}] = true
		}
	}
	var keys []resource.Key
	consider := func(key resource.Key, item record.Item) {
		if handled[key] == nil && item.Entry == nil && !item.Left && !obstacles[key] && p.offerable(key) && s.stopped(key) == nil {
			keys = append(keys, key)
		}
	}
	for _, key := range s.undefined {
		consider(key, p.record.Get(key))
	}
	for key, item := range p.record.InReview() {
		if item.Found != nil && !s.listed(key) {
			consider(key, item)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return keys
}

// offerable reports whether a resource is one that this cluster's settings would have defined, and Git does not.
func (p *pass) offerable(key resource.Key) bool {
	return p.set.Definitions[key] == nil && p.wants(key) && p.brokenPlace(key, nil) == ""
}

func (c *Cluster) wants(key resource.Key) bool {
	if isUser(key) && c.keptToTopics() {
		return false
	}
	return c.inScope(key) && (c.Discover == DiscoverAll || resource.KindNamed(key.Kind).Owner(key.Name) == "")
}

// countInternal leaves out the broker's own topics, which every cluster has.
func (p *pass) countInternal(s *stock) (n int) {
	for i := 0; i < len(s.undefined) && p.Discover == DiscoverUser; i++ {
		key := s.undefined[i]
		if owner := resource.KindNamed(key.Kind).Owner(key.Name); owner != "" && owner != "Kafka" && p.inScope(key) && p.record.Get(key) == (record.Item{}) {
			n++
		}
	}
	return n
}

// discovery is what a pass found undefined, and what it has to say about that.
type discovery struct {
	review.Discovery
	problems []resource.Problem
}

// discover turns undefined resources into definitions, reading carefully any that is new or has changed.
func (p *pass) discover(ctx context.Context, s *stock, quick quickRead) (d discovery, _ error) {
	d.Definitions, d.Internal = map[resource.Key]resource.Definition{}, p.countInternal(s)
	for key, item := range p.record.InReview() {
		d.Partial = d.Partial || item.Found != nil && item.Found.Shown != "" && s.stopped(key) != nil
	}
	var changed []resource.Key
	for i, key := range quick.undefined {
		def, err := p.describe(key, quick.lives[i])
		switch found := p.record.Get(key).Found; {
		case err == nil && found != nil && found.Shown == review.Fingerprint(&def):
			d.Definitions[key] = def
		case err != nil && found == nil && isSingleton(key): // most have nothing to offer, on every pass
		default:
			changed = append(changed, key)
		}
	}
	lives, err := p.read(ctx, changed, nil)
	if err != nil {
		return d, err
	}
	for i, key := range changed {
		def, err := p.describe(key, lives[i])
		switch found := p.record.Get(key).Found; {
		case err == nil:
			d.Definitions[key] = def
		case !errors.Is(err, errNotFound) && found != nil && found.Shown != "":
			d.Partial = true
			d.problems = append(d.problems, p.problem(resource.Warning, "The discovery is not updated while %s cannot be read: %v", key, err))
		}
	}
	return d, nil
}

var errNotFound = errors.New("it does not exist")

// describe returns the definition that plans to nothing against a live resource.
func (c *Cluster) describe(key resource.Key, live resource.Live) (resource.Definition, error) {
	kind := resource.KindNamed(key.Kind)
	def := resource.Definition{Key: key, Fields: resource.Fields{}, Texts: live.Texts, Unmanaged: kind.Owner(key.Name) != ""}
	if live.Unreadable != "" {
		return def, errors.New(live.Unreadable)
	} else if !live.Found {
		return def, errNotFound
	}
	for _, field := range kind.Fields {
		if reason := live.Frozen[field.Name]; field.Intrinsic && reason != "" {
			return def, errors.New(reason)
		}
	}
	for name, text := range live.Fields {
		field := kind.Field(name)
		if field.Opaque {
			text = field.Default
		}
		ignored := resource.IgnoresField(c.IgnoreFields, name)
		if canonical, err := field.Parse(text); err == nil && !ignored && !field.Transient && !live.Preset[name] && live.Frozen[name] == "" {
			def.Fields[name] = canonical
		}
	}
	for _, field := range kind.Fields {
		if field.Default != "" && def.Fields[field.Name] == "" {
			return def, fmt.Errorf("its %s is not known", field.Name)
		}
	}
	if (kind.Notional || kind.Singleton) && len(def.Fields) == 0 {
		return def, errNotFound
	}
	return def, kind.CheckName(key.Name)
}
