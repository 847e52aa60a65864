// Package metrics turns passes into Prometheus metrics. No label names a resource.
package metrics

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"topicsync/reconcile"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

var (
	statuses   = []plan.Status{plan.InSync, plan.Pending, plan.Drifted, plan.Blocked, plan.Failed, plan.Unmanaged}
	actions    = []plan.Action{plan.Create, plan.Update, plan.Restore, plan.Delete, plan.Adopt, plan.Release}
	causes     = []hold.Cause{hold.Paused, hold.Frozen, hold.Observing}
	severities = []resource.Severity{resource.Error, resource.Warning}

	lastAttempt = perCluster("last_attempt_timestamp_seconds", "When the last pass ended.")
	lastSuccess = perCluster("last_success_timestamp_seconds", "When a pass last got to its end.")
	resources   = perCluster("resources", "Resources in the last pass, by status.", "status")
	changes     = perCluster("changes_total", "Resources changed, by action.", "action")
	failures    = perCluster("errors_total", "Passes that ended with an error or a failed resource.")
	problems    = perCluster("problems", "Problems in the last pass, by severity.", "severity")
	holding     = perCluster("hold", "1 while writes are held, by cause.", "cause")
	held        = perCluster("held_resources", "Resources whose writes are held.")
	pauseAge    = perCluster("open_pause_age_seconds", "How long ago the oldest pause with no end began, or 0.")
	unhealthy   = perCluster("unhealthy_resources", "Resources that were down or degraded when the cluster was last read.", "state")
	driftAge    = perCluster("oldest_drift_age_seconds", "How long ago the oldest drift was first seen, or 0.")
)

func perCluster(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("topicsync_"+name, help, append([]string{"cluster"}, labels...), nil)
}

// Metrics is safe for concurrent use, and serves itself over HTTP.
type Metrics struct {
	http.Handler
	duration prometheus.Histogram
	reloaded prometheus.Gauge

	mu       sync.Mutex
	clusters map[string]*cluster
}

type cluster struct {
	attempt, success, oldestDrift time.Time
	resources                     map[plan.Status]int
	changes                       map[plan.Action]int
	problems                      map[resource.Severity]int
	holds                         []reconcile.Held
	failures, held                int
	down, degraded                int
}

// New returns metrics with no clusters yet.
func New(version string) *Metrics {
	m := &Metrics{
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "topicsync_pass_duration_seconds", Help: "How long passes took, over all clusters side by side.",
			Buckets: []float64{.05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800},
		}),
		reloaded: prometheus.NewGauge(prometheus.GaugeOpts{Name: "topicsync_config_reload_success", Help: "0 if the last reload was refused."}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{Name: "topicsync_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version}})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.duration, m.reloaded, build, prometheus.CollectorFunc(m.collect),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

// Configured notes a good configuration and its clusters. Those that stay keep their counts.
func (m *Metrics) Configured(names []string, lastSyncs map[string]time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := map[string]*cluster{}
	for _, name := range names {
		if kept[name] = m.clusters[name]; kept[name] == nil {
			kept[name] = &cluster{success: lastSyncs[name], changes: map[plan.Action]int{}}
		}
	}
	m.clusters = kept
	m.reloaded.Set(1)
}

// ReloadRefused notes a bad configuration.
func (m *Metrics) ReloadRefused() { m.reloaded.Set(0) }

// Observe counts a pass that has just ended.
func (m *Metrics) Observe(report reconcile.Report, took time.Duration) {
	m.duration.Observe(took.Seconds())
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, c := range m.clusters {
		c.observe(name, report)
	}
}

func (c *cluster) observe(name string, report reconcile.Report) {
	c.attempt, c.problems = time.Now(), map[resource.Severity]int{}
	for _, problem := range report.Problems {
		if report.Concerns(name, problem) {
			c.problems[problem.Severity]++
		}
	}
	if i := slices.IndexFunc(report.Clusters, func(r reconcile.ClusterReport) bool { return r.Name == name }); i >= 0 {
		c.success = report.Clusters[i].LastSync
		c.holds = slices.DeleteFunc(slices.Clone(report.Holds), func(h reconcile.Held) bool { return h.Cluster != name })
		c.count(name, report.Resources)
		if read := report.Clusters[i]; read.Error == "" { // an outage is no recovery
			c.down, c.degraded = read.Down, read.Degraded
		}
	}
	if c.problems[resource.Error]+c.resources[plan.Failed] > 0 {
		c.failures++
	}
}

func (c *cluster) count(name string, all []reconcile.Resource) {
	c.resources, c.oldestDrift, c.held = map[plan.Status]int{}, time.Time{}, 0
	for i := range all {
		res := &all[i]
		if res.Cluster != name {
			continue
		}
		if c.resources[res.Status]++; res.Held != "" {
			c.held++
		}
		if res.Status != plan.Pending && res.Status != plan.Failed && res.Held == "" {
			c.changes[res.Action]++
		}
		if !res.DriftSince.IsZero() && (c.oldestDrift.IsZero() || res.DriftSince.Before(c.oldestDrift)) {
			c.oldestDrift = res.DriftSince
		}
	}
}

func (m *Metrics) collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, c := range m.clusters {
		send := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, kind, value, append([]string{name}, labels...)...)
		}
		send(lastAttempt, prometheus.GaugeValue, timestamp(c.attempt))
		send(lastSuccess, prometheus.GaugeValue, timestamp(c.success))
		send(driftAge, prometheus.GaugeValue, age(c.oldestDrift))
		send(failures, prometheus.CounterValue, float64(c.failures))
		send(held, prometheus.GaugeValue, float64(c.held))
		inForce, longest := map[hold.Cause]float64{}, 0.0
		for _, h := range c.holds {
			if inForce[h.Cause] = 1; h.Cause == hold.Paused && h.Until.IsZero() {
				longest = max(longest, age(h.Since))
			}
		}
		send(pauseAge, prometheus.GaugeValue, longest)
		for _, cause := range causes {
			send(holding, prometheus.GaugeValue, inForce[cause], string(cause))
		}
		send(unhealthy, prometheus.GaugeValue, float64(c.down), "down")
		send(unhealthy, prometheus.GaugeValue, float64(c.degraded), "degraded")
		for _, status := range statuses {
			send(resources, prometheus.GaugeValue, float64(c.resources[status]), string(status))
		}
		for _, action := range actions {
			send(changes, prometheus.CounterValue, float64(c.changes[action]), string(action))
		}
		for _, severity := range severities {
			send(problems, prometheus.GaugeValue, float64(c.problems[severity]), string(severity))
		}
	}
}

func timestamp(t time.Time) float64 { return float64(max(t.Unix(), 0)) }

func age(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return max(time.Since(t).Seconds(), 0)
}
