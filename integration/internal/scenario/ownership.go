package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Named returns a topic of exactly that name, and brings it into scope. On a
// shared cluster, only one test may use each name.
func (s *Scenario) Named(name string) *Topic {
	s.t.Helper()
	topic := &Topic{Name: name, Path: "topics/" + name + ".yaml", s: s}
	if !strings.HasPrefix(name, "__") { // the broker's own topics outlive the test
		s.topics = append(s.topics, topic)
	}
	cluster := s.config["clusters"].(map[string]any)[Cluster].(map[string]any)
	s.ConfigureCluster("include", append(cluster["include"].([]string), name))
	return topic
}

// A Crowd is many topics that were made by hand, each with one message.
type Crowd struct {
	names []string
	s     *Scenario
}

// Crowd creates n topics with a few requests.
func (s *Scenario) Crowd(n int, config map[string]*string) *Crowd {
	s.t.Helper()
	c := &Crowd{s: s}
	var records []*kgo.Record
	for i := range n {
		name := s.Topic(fmt.Sprintf("crowd-%03d", i)).Name
		c.names, records = append(c.names, name), append(records, &kgo.Record{Topic: name, Value: []byte("for " + name)})
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	admin := s.Admin()
	admin.SetTimeoutMillis(int32(patience.Milliseconds()))
	created, err := admin.CreateTopics(ctx, 1, 1, config, c.names...)
	s.Must(err)
	s.Must(created.Error())
	producer := s.newClient(kgo.UnknownTopicRetries(-1), kgo.MetadataMinAge(250*time.Millisecond))
	defer producer.Close()
	s.Must(producer.ProduceSync(ctx, records...).FirstErr())
	return c
}

// Contents maps each topic's name to its ID and first message, read afresh.
func (c *Crowd) Contents() map[string]string {
	c.s.t.Helper()
	ctx, cancel := context.WithTimeout(c.s.t.Context(), patience)
	defer cancel()
	consumer := c.s.newClient(kgo.ConsumeTopics(c.names...), kgo.FetchMaxWait(100*time.Millisecond))
	defer consumer.Close()
	contents := map[string]string{}
	for len(contents) < len(c.names) {
		fetches := consumer.PollFetches(ctx)
		c.s.Must(fetches.Err())
		fetches.EachTopic(func(topic kgo.FetchTopic) {
			topic.EachRecord(func(r *kgo.Record) { contents[r.Topic] += fmt.Sprintf("%x %s;", topic.TopicID, r.Value) })
		})
	}
	return contents
}

// Remove pushes one commit to main that deletes the topics' files.
func (r *Repository) Remove(topics ...*Topic) {
	r.s.t.Helper()
	var paths []string
	for _, topic := range topics {
		paths = append(paths, topic.Path)
	}
	r.RemoveFrom("main", paths...)
}

// RemoveFrom pushes one commit to a branch that deletes the files.
func (r *Repository) RemoveFrom(branch string, paths ...string) {
	r.s.t.Helper()
	r.fetch()
	r.Git("checkout", "--force", "--detach", "origin/"+branch)
	r.Git(append([]string{"rm", "--"}, paths...)...)
	r.Git("commit", "--message=Remove definitions")
	r.Git("push", "origin", "HEAD:refs/heads/"+branch)
}

// Offered returns the sorted names that a discovery branch would define; none if there is no such branch.
func (r *Repository) Offered(branch string) []string {
	r.s.t.Helper()
	if r.Branches(branch)[branch] == "" {
		return nil
	}
	var names []string
	for _, line := range r.Changes(branch) {
		if name, ok := strings.CutPrefix(line, "+name: "); ok {
			names = append(names, strings.Trim(name, `"'`))
		}
	}
	slices.Sort(names)
	return names
}

// ExpectWords checks that the report's messages and problems hold each phrase.
func (r *Report) ExpectWords(phrases ...string) *Report {
	r.t.Helper()
	var text strings.Builder
	for _, problem := range r.Problems {
		fmt.Fprintf(&text, "%s:%d: %s\n", problem.File, problem.Line, problem.Message)
	}
	for _, row := range r.Resources {
		fmt.Fprintln(&text, row.Message)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text.String(), phrase) {
			r.t.Errorf("the report does not say %q:\n%s", phrase, &text)
		}
	}
	return r
}

// ExpectSame checks that the topic exists and still has the ID that it had.
func (t *Topic) ExpectSame(before Live) {
	t.s.t.Helper()
	if live := t.Live(); !live.Exists || live.ID != before.ID {
		t.s.t.Errorf("%s is %+v, want the topic with the ID %s", t.Name, live, before.ID)
	}
}
