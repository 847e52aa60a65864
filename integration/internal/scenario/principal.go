package scenario

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

// OnSecured puts the scenario on Secured. Changes by hand are a super user's, and so are topicsync's until SignIn.
func OnSecured(s *Scenario) {
	var err error
	s.Kafka, err = Secured()
	s.Must(err)
}

// A User is a principal in the scenario's scope. Its methods act by hand, and return once the broker shows the change.
type User struct {
	Name     string // as in User:name
	Login    string
	Password string // set by Register

	s *Scenario
}

// User returns the scenario's user of that short name.
func (s *Scenario) User(name string) *User {
	return &User{Name: "User:" + s.ID + "-" + name, Login: s.ID + "-" + name, s: s}
}

// SignIn has topicsync sign in as a new user, who is granted these ACLs by hand.
func (s *Scenario) SignIn(entries ...string) *User {
	s.t.Helper()
	self := s.User("topicsync").Register()
	self.Grant(entries...)
	s.ConfigureCluster("kafka.brokers", s.Kafka.SASLAddresses)
	s.ConfigureCluster("kafka.sasl", map[string]any{"mechanism": "SCRAM-SHA-512", "username": self.Login, "password": self.Password})
	return self
}

// Definition returns the user's file: its kind and name, then fields.
func (u *User) Definition(fields string) File {
	return File{Path: "principals/" + u.Login + ".yaml", Content: "kind: Principal\nname: " + u.Name + "\n" + fields}
}

// Register gives the user a SCRAM password.
func (u *User) Register() *User {
	u.s.t.Helper()
	u.Password = rand.Text()
	ctx, admin := u.s.t.Context(), u.s.Admin()
	altered, err := admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: u.Login, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: u.Password}})
	u.s.Must(cmp.Or(err, altered.Error()))
	u.s.Await(u.Name+" to be able to sign in", func() bool {
		client := u.client()
		defer client.Close()
		return client.Ping(ctx) == nil
	})
	return u
}

func (u *User) client(options ...kgo.Opt) *kgo.Client {
	u.s.t.Helper()
	signIn := kgo.SASL(scram.Auth{User: u.Login, Pass: u.Password}.AsSha512Mechanism())
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(u.s.Kafka.SASLAddresses...), signIn)...)
	u.s.Must(err)
	return client
}

// Grant adds ACLs, each spelt as in "allow read topic orders".
func (u *User) Grant(entries ...string) {
	u.s.t.Helper()
	u.change(entries, resource.Of(resource.ACLPresent))
}

// Revoke removes ACLs.
func (u *User) Revoke(entries ...string) { u.s.t.Helper(); u.change(entries, resource.Value{}) }

func (u *User) change(entries []string, value resource.Value) {
	u.s.t.Helper()
	for _, entry := range entries {
		want := len(u.Holdings()) + map[bool]int{true: 1, false: -1}[value.IsSet]
		u.s.Must(kafkatest.ChangePrincipal(u.s.t.Context(), u.s.Admin(), u.Name, resource.ACLPrefix+entry, value))
		u.AwaitHoldings(want)
	}
}

// Holdings lists the user's ACLs and quotas in Kafka's own words, sorted.
func (u *User) Holdings() (all []string) {
	u.s.t.Helper()
	ctx, admin := u.s.t.Context(), u.s.Admin()
	filter := kadm.NewACLs().AnyResource().ResourcePatternType(kadm.ACLPatternAny).Operations().Allow(u.Name).AllowHosts().Deny(u.Name).DenyHosts()
	results, err := admin.DescribeACLs(ctx, filter)
	u.s.Must(err)
	for _, result := range results {
		u.s.Must(result.Err)
		for _, a := range result.Described {
			all = append(all, fmt.Sprint(a.Permission, " ", a.Operation, " ", a.Pattern, " ", a.Type, " ", a.Name))
		}
	}
	quotas, err := admin.DescribeClientQuotas(ctx, true, []kadm.DescribeClientQuotaComponent{{Type: "user", MatchName: &u.Login}})
	u.s.Must(err)
	for _, quota := range quotas {
		for _, v := range quota.Values {
			all = append(all, fmt.Sprintf("%s=%.0f", v.Key, v.Value))
		}
	}
	slices.Sort(all)
	return all
}

// AwaitHoldings waits until the user has that many ACLs and quotas.
func (u *User) AwaitHoldings(count int) {
	u.s.t.Helper()
	u.s.Await(fmt.Sprint(u.Name, " to hold ", count), func() bool { return len(u.Holdings()) == count })
}

// ExpectHoldings checks all of the user's ACLs and quotas, in order.
func (u *User) ExpectHoldings(want ...string) {
	u.s.t.Helper()
	if got := u.Holdings(); !slices.Equal(got, want) {
		u.s.t.Fatalf("%s holds %q, want %q", u.Name, got, want)
	}
}

// Consume returns a topic's first message as the user reads it in a group, or false if the broker forbids that.
func (u *User) Consume(topic *Topic, group string) (message string, allowed bool) {
	u.s.t.Helper()
	client := u.client(kgo.ConsumeTopics(topic.Name), kgo.ConsumerGroup(group), kgo.DisableAutoCommit())
	defer client.Close()
	ctx, cancel := context.WithTimeout(u.s.t.Context(), patience)
	defer cancel()
	fetches := client.PollRecords(ctx, 1)
	if errors.Is(fetches.Err(), kerr.TopicAuthorizationFailed) || errors.Is(fetches.Err(), kerr.GroupAuthorizationFailed) {
		return "", false
	}
	u.s.Must(fetches.Err())
	return string(fetches.Records()[0].Value), true
}

// ExpectPrincipal ends the test unless a principal has that status and action, and a message with those words.
func (r *Report) ExpectPrincipal(name, status, action, words string) *Report {
	r.t.Helper()
	i := slices.IndexFunc(r.Resources, func(row Resource) bool { return row.Kind == "Principal" && row.Name == name })
	if i < 0 {
		r.t.Fatalf("the report does not list %s", name)
	}
	if row := r.Resources[i]; row.Status != status || row.Action != action || !strings.Contains(row.Message, words) {
		r.t.Fatalf("%s is %s with action %s (%s), want %s with action %s (%s)", name, row.Status, row.Action, row.Message, status, action, words)
	}
	return r
}

// Can returns the operations that the broker's own authorizer allows the user on a topic, as definitions spell them.
func (u *User) Can(topic *Topic) (operations []string) {
	u.s.t.Helper()
	client := u.client()
	defer client.Close()
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic.Name}}, IncludeTopicAuthorizedOperations: true}
	response, err := request.RequestWith(u.s.t.Context(), client)
	u.s.Must(err)
	for i, operation := range resource.ACLOperations {
		if allowed := response.Topics[0].AuthorizedOperations; allowed > 0 && allowed&(1<<(i+2)) != 0 {
			operations = append(operations, operation)
		}
	}
	slices.Sort(operations)
	return operations
}
