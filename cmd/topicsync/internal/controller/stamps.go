package controller

import (
	"encoding/json"
	"errors"
	"time"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// This file keeps in the cache how each cluster's passes have gone, which an idle pass must not put in the record.

const (
	lastSyncFile = "last-sync.json"
	contactFile  = "contact.json"
)

// contact is the last commit that a cluster received, and when passes over it began to fail, if the last did.
type contact struct {
	Commit       string    `json:"commit,omitempty"`
	FailingSince time.Time `json:"failingSince,omitzero"`
}

// readJSON treats a missing or damaged file as empty, since the next pass rewrites it.
func readJSON[T any](d cacheDir, name string) map[string]T {
	var byCluster map[string]T
	if json.Unmarshal(d.file(name).Load(), &byCluster) != nil || byCluster == nil {
		return map[string]T{}
	}
	return byCluster
}

func (d cacheDir) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.file(name).Save(data)
}

func (d cacheDir) lastSyncs() map[string]time.Time { return readJSON[time.Time](d, lastSyncFile) }

// stamp must be called under the lock.
func (d cacheDir) stamp(report reconcile.Report, now time.Time) error {
	now = now.UTC().Truncate(time.Second)
	times, contacts := d.lastSyncs(), readJSON[contact](d, contactFile)
	for _, cluster := range report.Clusters {
		last := contacts[cluster.Name]
		if cluster.Error == "" {
			last.FailingSince = time.Time{}
		} else if last.FailingSince.IsZero() {
			last.FailingSince = now
		}
		contacts[cluster.Name] = last
	}
	for _, name := range syncedClusters(report) {
		times[name], contacts[name] = now, contact{Commit: report.Commit}
	}
	return errors.Join(d.writeJSON(lastSyncFile, times), d.writeJSON(contactFile, contacts))
}

// syncedClusters leaves out those whose pass did not get to its end.
func syncedClusters(report reconcile.Report) []string {
	cutShort := map[string]bool{}
	for _, problem := range report.Problems {
		if report.Interrupted && problem.Severity == resource.Error && problem.File == "" {
			cutShort[problem.Cluster] = true
		}
	}
	var names []string
	for _, cluster := range report.Clusters {
		if cluster.Error == "" && !cutShort[cluster.Name] && !cutShort[""] {
			names = append(names, cluster.Name)
		}
	}
	return names
}
