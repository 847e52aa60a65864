package scenario

import (
	"slices"
	"testing"
	"time"
)

// A Report is the JSON that sync, plan, status and validate print. It is
// declared here again, so that a change to the product's own types shows.
type Report struct {
	Output `json:"-"`

	Version   int
	Commit    string
	Summary   Summary
	Problems  []Problem
	Resources []Resource

	t testing.TB
}

// Summary counts a report's resources.
type Summary struct {
	Add, Change, Destroy, Drifted, Blocked, Failed, InSync int
}

// A Problem is an error or a warning about a file.
type Problem struct {
	Severity, File, Message string
	Line                    int
}

// A Resource is one row of a report.
type Resource struct {
	Cluster, Kind, Name, Team, File       string
	Line                                  int
	Status, Action, Message, Held, Health string
	Fields                                []Field
	Review                                struct{ Branch, URL string }
	Impact                                *Impact
}

// An Impact is what a change puts at stake. A figure that is absent is nil.
type Impact struct {
	Messages, Bytes *int64
	LastWrite       time.Time
	Groups          []Group
	Topics          []struct {
		Name     string
		Messages int64
	}
	Unknown string
}

// A Group is a consumer group or a subscription.
type Group struct {
	Name   string
	Unread int64
	Active bool
}

// A Field is one that differs. An unset value is "".
type Field struct {
	Field, Git, Live string
}

// Of returns a topic's row.
func (r *Report) Of(topic *Topic) Resource {
	r.t.Helper()
	i := slices.IndexFunc(r.Resources, func(row Resource) bool { return row.Kind == "Topic" && row.Name == topic.Name })
	if i < 0 {
		r.t.Fatalf("the report does not list %s", topic.Name)
	}
	return r.Resources[i]
}

// Expect ends the test unless a topic has that status and action.
func (r *Report) Expect(topic *Topic, status, action string) *Report {
	r.t.Helper()
	if row := r.Of(topic); row.Status != status || row.Action != action {
		r.t.Fatalf("%s is %s with action %s (%s), want %s with action %s", topic.Name, row.Status, row.Action, row.Message, status, action)
	}
	return r
}

// ExpectField checks that a topic's row shows a field with those values.
func (r *Report) ExpectField(topic *Topic, field, git, live string) *Report {
	r.t.Helper()
	want := Field{Field: field, Git: git, Live: live}
	if fields := r.Of(topic).Fields; !slices.Contains(fields, want) {
		r.t.Errorf("%s shows the fields %+v, want %+v among them", topic.Name, fields, want)
	}
	return r
}

// ExpectSummary checks every count.
func (r *Report) ExpectSummary(want Summary) *Report {
	r.t.Helper()
	if r.Summary != want {
		r.t.Errorf("the summary is %+v, want %+v", r.Summary, want)
	}
	return r
}

// ExpectNoBrokerWrites checks that the command asked no broker for a change.
func (r *Report) ExpectNoBrokerWrites() *Report {
	r.t.Helper()
	if len(r.Writes.Broker) > 0 {
		r.t.Errorf("topicsync wrote to the broker: %v", r.Writes.Broker)
	}
	return r
}

// ExpectNoWrites checks that the command wrote to no broker, Git remote or forge.
func (r *Report) ExpectNoWrites() *Report {
	r.t.Helper()
	if !r.Writes.None() {
		r.t.Errorf("topicsync wrote %+v, want nothing", r.Writes)
	}
	return r
}
