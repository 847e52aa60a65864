package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
	"topicsync/provider/kafka"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

// signedIn starts a scenario in which topicsync is an ordinary SCRAM user with the grants that it needs.
func signedIn(t *testing.T, options ...scenario.Option) (*scenario.Scenario, *scenario.User) {
	t.Helper()
	s := scenario.New(t, append(options, scenario.OnSecured)...)
	return s, s.SignIn("allow all cluster", "allow all prefixed topic "+s.ID+"-")
}

func TestPrincipalsConformOnKafka(t *testing.T) {
	t.Parallel()
	cluster, err := scenario.Secured()
	if err != nil {
		t.Fatal(err)
	}
	p, err := kafka.New(kafka.Config{Brokers: cluster.Addresses, Timeout: scenario.Timeout})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	providertest.Run(t, providertest.Target{Provider: p, Kind: resource.Principal, Prefix: "User:", ByHand: kafkatest.ByHand(t, cluster.Addresses)})
}

func TestPrincipalGrantLetsAClientConsumeUntilItIsRemoved(t *testing.T) {
	s, _ := signedIn(t, scenario.WithoutForge)
	orders, billing := s.Topic("orders"), s.User("billing").Register()
	s.Deploy(orders.Definition("partitions: 1\n"))
	orders.Produce("first")
	expectConsumes := func(want bool) {
		t.Helper()
		if message, allowed := billing.Consume(orders, "billing-1"); allowed != want || allowed && message != "first" {
			t.Fatalf("the client read %q (allowed: %t), want allowed: %t", message, allowed, want)
		}
	}
	expectConsumes(false)

	const group = "acls:\n  - {group: billing-, pattern: prefixed, operations: [read]}\n"
	s.Deploy(billing.Definition(group + "  - {topic: " + orders.Name + ", operations: [read, write]}\n"))
	expectConsumes(true)

	s.Repo.Commit(billing.Definition(group + "  - {topic: " + orders.Name + ", operations: [read, describe]}\n"))
	r := s.Sync().ExpectPrincipal(billing.Name, "in-sync", "update", "")
	if want := []string{"CREATE_ACLS", "DELETE_ACLS"}; !slices.Equal(r.Writes.Broker, want) {
		t.Errorf("dropping the write grant sent %v, want %v", r.Writes.Broker, want)
	}
	billing.ExpectHoldings("ALLOW DESCRIBE LITERAL TOPIC "+orders.Name, "ALLOW READ LITERAL TOPIC "+orders.Name, "ALLOW READ PREFIXED GROUP billing-")

	s.Repo.Commit(billing.Definition(group))
	s.Sync()
	expectConsumes(false)
	s.Sync().ExpectNoWrites()
}

func TestPrincipalChangesByHandArriveAsMinimalPullRequests(t *testing.T) {
	s, _ := signedIn(t)
	billing, web := s.User("billing"), s.User("web")
	const grant = "acls:\n  - {topic: orders, operations: [read]}   # for invoices\n"
	s.Deploy(billing.Definition(grant), web.Definition(grant))
	const declared = "ALLOW READ LITERAL TOPIC orders"

	_, err := s.Kafka.Tool(t.Context(), servers.KafkaACLs, "--add", "--allow-principal", billing.Name, "--operation", "Write", "--topic", "orders")
	s.Must(err)
	billing.AwaitHoldings(2)
	s.Sync().ExpectPrincipal(billing.Name, "drifted", "none", "").ExpectNoBrokerWrites()
	pull := s.OnlyOpen()
	pull.ExpectChanges("-  - {topic: orders, operations: [read]}   # for invoices", "+  - {topic: orders, operations: [read, write]}   # for invoices")
	pull.Close()

	_, err = s.Kafka.Tool(t.Context(), servers.KafkaConfigs, "--alter", "--entity-type", "users", "--entity-name", web.Login, "--add-config", "producer_byte_rate=1048576")
	s.Must(err)
	web.AwaitHoldings(2)
	s.Sync().ExpectPrincipal(billing.Name, "in-sync", "restore", "").ExpectPrincipal(web.Name, "drifted", "none", "")
	billing.ExpectHoldings(declared)
	pull = s.OnlyOpen()
	pull.ExpectChanges("+quotas:", "+  producer_byte_rate: 1Mi")
	pull.Close()

	billing.Revoke("allow read topic orders")
	s.Sync().ExpectPrincipal(web.Name, "in-sync", "restore", "").ExpectPrincipal(billing.Name, "drifted", "none", "")
	web.ExpectHoldings(declared)
	pull = s.OnlyOpen()
	pull.ExpectChanges("-acls:", "-  - {topic: orders, operations: [read]}   # for invoices")
	pull.Merge("merge")
	s.Sync().ExpectSummary(scenario.Summary{InSync: 2}).ExpectNoBrokerWrites()
}

func TestPrincipalOwnership(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.OnSecured)
	s.ConfigureCluster("include", []string{s.ID + "-*", "*:" + s.ID + "-*"})
	s.ConfigureCluster("discover", "user")
	kept, doomed, stranger := s.User("kept"), s.User("doomed"), s.User("stranger")
	for _, u := range []*scenario.User{kept, doomed, stranger} {
		u.Grant("allow read topic orders", "deny write prefixed topic pay")
	}
	const grant = "acls: [{topic: orders, operations: [read]}]\n"
	client := scenario.File{Path: "web.yaml", Content: "kind: Principal\nname: ClientId:" + s.ID + "-web\nquotas: {consumer_byte_rate: 1Mi}\n"}
	s.Repo.Commit(kept.Definition(grant), doomed.Definition(grant+"onRemove: delete\n"), client)
	s.Sync().ExpectPrincipal(kept.Name, "in-sync", "adopt", "").ExpectSummary(scenario.Summary{Add: 1, InSync: 2})

	s.Repo.Merge("topicsync/discover/prod")
	s.Sync().ExpectPrincipal(stranger.Name, "in-sync", "adopt", "").ExpectNoBrokerWrites()

	s.Repo.Commit(scenario.File{Path: kept.Definition("").Path}, scenario.File{Path: doomed.Definition("").Path})
	s.Sync().ExpectPrincipal(kept.Name, "in-sync", "release", "").ExpectPrincipal(doomed.Name, "in-sync", "delete", "")
	doomed.ExpectHoldings()
	for _, u := range []*scenario.User{kept, stranger} {
		u.ExpectHoldings("ALLOW READ LITERAL TOPIC orders", "DENY WRITE PREFIXED TOPIC pay")
	}
	s.Sync().ExpectNoWrites().ExpectSummary(scenario.Summary{InSync: 2})
}

func TestPrincipalCommitThatWouldLockTopicsyncOutIsBlocked(t *testing.T) {
	s, self := signedIn(t, scenario.WithoutForge)
	const cluster = "  - {cluster: true, operations: [all]}\n"
	topics := "  - {topic: " + s.ID + "-, pattern: prefixed, operations: [all]}\n"
	s.Repo.Commit(self.Definition("acls:\n" + cluster + topics))
	s.Sync().ExpectPrincipal(self.Name, "in-sync", "adopt", "")
	for acls, want := range map[string]string{
		topics:  "would lose alter on the cluster",
		cluster: "would lose describe on the topics that start with " + s.ID,
		cluster + topics + "  - {cluster: true, permission: deny, operations: [describe]}\n": "would lose describe on the cluster",
	} {
		s.Repo.Commit(self.Definition("acls:\n" + acls))
		s.SyncFailing().ExpectPrincipal(self.Name, "blocked", "none", want).ExpectNoBrokerWrites()
	}
	s.Report(1, "plan").ExpectPrincipal(self.Name, "blocked", "none", "would lock topicsync out")

	s.Repo.Commit(self.Definition("acls:\n  - {cluster: true, operations: [alter, alterConfigs]}\n" + topics))
	s.Sync().ExpectPrincipal(self.Name, "in-sync", "update", "")
	s.Sync().ExpectNoWrites()
}

func TestPrincipalWithNoRightsOnTheCluster(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.OnSecured)
	self := s.SignIn("allow all prefixed topic " + s.ID + "-")
	s.ConfigureCluster("discover", "user")
	orders, billing := s.Topic("orders"), s.User("billing")
	s.Deploy(orders.Definition("partitions: 1\n"))
	r := s.Sync("--log-level", "debug").ExpectNoWrites()
	if len(r.Problems) > 0 || strings.Contains(r.Stdout+r.Stderr+s.Repo.History(), self.Password) || !strings.Contains(r.Stderr, "DEBUG") {
		t.Errorf("want a debug log, with no problem and no password: %+v", r.Problems)
	}

	self.Grant("deny all topic " + orders.Name)
	s.Repo.Commit(billing.Definition("acls: [{topic: orders, operations: [read]}]\n"))
	r = s.SyncFailing().Expect(orders, "failed", "none").ExpectPrincipal(billing.Name, "blocked", "none", "Grant Describe on the cluster").ExpectNoBrokerWrites()
	if message := r.Of(orders).Message; !strings.Contains(message, "not authorised") || len(s.Repo.Branches("topicsync/drift")) > 0 {
		t.Errorf("a hidden topic gave %q, want it not authorised and with no review", message)
	}

	s.ConfigureCluster("kafka.sasl.password", "not-"+self.Password)
	r = s.SyncFailing("--log-level", "debug")
	if all := r.Stdout + r.Stderr; !strings.Contains(all, "SASL_AUTHENTICATION_FAILED") || strings.Contains(all, self.Password) {
		t.Error("want a failed sign-in to say so, without the password")
	}
}

func TestPrincipalOnAClusterWithNoAuthorizer(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	billing, web := s.User("billing"), s.User("web")
	const quota = "quotas: {producer_byte_rate: 1Ki}\n"
	s.Repo.Commit(billing.Definition(quota+"acls: [{topic: orders, operations: [read]}]\n"), web.Definition(quota))
	s.SyncFailing().ExpectPrincipal(billing.Name, "blocked", "create", "has no authorizer").ExpectPrincipal(web.Name, "in-sync", "create", "")
	s.SyncFailing().ExpectPrincipal(billing.Name, "blocked", "none", "has no authorizer").ExpectNoWrites()
}

func TestPrincipalsWithTenThousandACLsCostAnIdlePassNoMoreRequests(t *testing.T) {
	s, _ := signedIn(t, scenario.WithoutForge)
	idlePass := func() map[string]int {
		before, err := s.Kafka.Requests(t.Context(), s.ID)
		s.Must(err)
		s.Sync().ExpectNoWrites()
		after, err := s.Kafka.Requests(t.Context(), s.ID)
		s.Must(err)
		counts := map[string]int{}
		for _, request := range after[len(before):] {
			counts[request.API]++
		}
		return counts
	}
	s.Deploy(s.User("first").Definition("acls: [{topic: orders, operations: [read]}]\n"))
	few := idlePass()

	var acls strings.Builder
	for i := range 25 {
		fmt.Fprintf(&acls, "  - {topic: %s-bulk-%d, operations: [read, write, describe, describeConfigs]}\n", s.ID, i)
	}
	var files []scenario.File
	for i := range 100 {
		files = append(files, s.User(fmt.Sprint(i)).Definition("acls:\n"+acls.String()))
	}
	s.Deploy(files...)
	if many := idlePass(); !maps.Equal(few, many) || many["DESCRIBE_ACLS"] != 1 {
		t.Errorf("an idle pass sent %v with one ACL, and %v with 10,001", few, many)
	}
	// The other tests on this cluster would have to read them too.
	for i := range 25 {
		filter := kadm.NewACLs().Topics(fmt.Sprint(s.ID, "-bulk-", i)).ResourcePatternType(kadm.ACLPatternLiteral).Operations().Allow().AllowHosts()
		results, err := s.Admin().DeleteACLs(t.Context(), filter)
		if s.Must(err); len(results[0].Deleted) != 400 {
			t.Fatalf("topic %d had %d ACLs, want 400", i, len(results[0].Deleted))
		}
	}
}

func TestPrincipalsNeverHaltAClusterOrGoUnappliedInSilence(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.OnSecured)
	s.ConfigureCluster("maxDeletes", 0)
	billing := s.User("billing")
	s.Deploy(billing.Definition("acls: [{topic: orders, operations: [read]}]\n"))
	billing.Revoke("allow read topic orders")
	s.Sync().ExpectPrincipal(billing.Name, "drifted", "none", "").ExpectNoBrokerWrites()

	s.ConfigureCluster("exclude", []string{"User:*"})
	r := s.Sync().ExpectNoBrokerWrites()
	if len(r.Problems) != 1 || !strings.Contains(r.Problems[0].Message, "include or exclude leaves it out") {
		t.Errorf("an excluded principal gave %+v, want one warning", r.Problems)
	}
}
