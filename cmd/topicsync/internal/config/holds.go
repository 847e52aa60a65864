package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"topicsync/reconcile"
	"topicsync/reconcile/hold"
)

// Observe is the Cluster.Mode in which nothing is written to it.
const Observe = "observe"

// Window is one of a cluster's freezes.
type Window struct {
	From   string        `yaml:"from" doc:"When it starts: five cron fields, in UTC unless they follow CRON_TZ=ZONE."`
	For    time.Duration `yaml:"for" doc:"How long it lasts, in real time."`
	Reason string        `yaml:"reason" doc:"What to tell those who wait."`
}

// After is the cluster that gets a commit's changes first.
type After struct {
	Cluster string        `yaml:"cluster" doc:"Its name."`
	For     time.Duration `yaml:"for" default:"0s" doc:"How long a resource must have been in sync there."`
}

func (r *reader) resolveHolds(c *Config, name string) {
	key, cluster := "clusters."+name, c.Clusters[name]
	for i, written := range cluster.Freeze {
		window, err := reconcile.ParseWindow(written.From)
		if at := fmt.Sprint(key, ".freeze.", i+1); err != nil {
			r.refuse(at+".from", ": %v", err)
		} else if written.For == 0 {
			r.refuse(at+".for", " must say how long the freeze lasts, such as 64h")
		}
		cluster.Windows = append(cluster.Windows, hold.Window{Starts: window.Starts, Zone: window.Zone, For: written.For, Reason: written.Reason})
	}
	if !r.written(key + ".after") {
		return
	}
	first := c.Clusters[cluster.After.Cluster]
	if first == nil {
		r.refuse(key+".after.cluster", " must name another cluster in this file. Use one of: %s", strings.Join(slices.DeleteFunc(c.ClusterNames(), func(other string) bool { return other == name }), ", "))
	} else if first.Mode == Observe {
		r.warn(key+".after", " names a cluster that is only observed, so each change waits until someone makes it there by hand")
	}
	for range c.Clusters {
		if first == cluster {
			r.refuse(key+".after", " goes round in a circle, so no change would ever be first. Remove one after")
		} else if first != nil {
			first = c.Clusters[first.After.Cluster]
		}
	}
}
