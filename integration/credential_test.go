package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/scenario"
	"topicsync/provider"
	"topicsync/provider/kafka"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

func TestCredentialsConformOnKafka(t *testing.T) {
	s, self := signedIn(t, scenario.WithoutForge)
	byHand := func(ctx context.Context, key resource.Key, field string, value resource.Value) error {
		user := strings.TrimPrefix(key.Name, resource.UserType)
		deletions, upserts := []kadm.DeleteSCRAM{{User: user, Mechanism: kadm.ScramSha256}}, []kadm.UpsertSCRAM(nil)
		if field != resource.Exists {
			deletions, upserts = nil, []kadm.UpsertSCRAM{{User: user, Mechanism: kadm.ScramSha512, Iterations: 8192, Password: value.Text}}
		}
		altered, err := s.Admin().AlterUserSCRAMs(ctx, deletions, upserts)
		return cmp.Or(err, altered.Error())
	}
	scram := kafka.SASL{Mechanism: kafka.ScramSHA512, Username: self.Login, Password: func() (string, error) { return self.Password, nil }}
	for listener, config := range map[string]kafka.Config{"with SCRAM": {Brokers: s.Kafka.SASLAddresses, SASL: scram}, "without SASL": {Brokers: s.Kafka.Addresses}} {
		t.Run(listener, func(t *testing.T) {
			config.Timeout, config.Passwords = scenario.Timeout, func(user string) (string, error) { return "pass=wörd, of " + user, nil }
			p, err := kafka.New(config)
			s.Must(err)
			defer p.Close()
			providertest.Run(t, providertest.Target{Provider: p, Kind: resource.Credential, Prefix: resource.UserType, ByHand: byHand})
		})
	}

	t.Run("unmerged definitions open no file", func(t *testing.T) {
		opened := 0
		p, err := kafka.New(kafka.Config{Brokers: s.Kafka.SASLAddresses, SASL: scram, Timeout: scenario.Timeout, Passwords: func(string) (string, error) {
			opened++
			return "", errors.New("no such file")
		}})
		s.Must(err)
		defer p.Close()
		key := resource.Key{Kind: resource.Credential.Name, Name: self.Name}
		for i, ctx := range []context.Context{provider.WithUnmerged(t.Context()), t.Context()} {
			lives, err := p.Read(ctx, provider.Query{Wanted: []provider.Want{{Key: key, Declared: resource.Fields{"version": "2"}}}, Careful: true})
			s.Must(err)
			changes := []provider.Change{{Key: key, Before: lives[0], Set: resource.Values{"version": resource.Of("2")}}}
			s.Must(p.Check(ctx, changes)[0])
			if veto := p.Veto(ctx, changes)[0]; opened != 2*i || (veto != "") != (i == 1) {
				t.Errorf("round %d opened %d files, and vetoed with %q", i, opened, veto)
			}
		}
	})
}

func expectCredential(t *testing.T, r *scenario.Report, u *scenario.User, status, action, words string) *scenario.Report {
	t.Helper()
	return expectRow(t, r, "Credential", u.Name, status, action, words)
}

func expectRow(t *testing.T, r *scenario.Report, kind, name, status, action, words string) *scenario.Report {
	t.Helper()
	i := slices.IndexFunc(r.Resources, func(row scenario.Resource) bool { return row.Kind == kind && row.Name == name })
	if i < 0 {
		t.Fatalf("the report does not list %s %s", kind, name)
	} else if row := r.Resources[i]; row.Status != status || row.Action != action || !strings.Contains(row.Message+row.Held, words) {
		t.Fatalf("%s %s is %s with action %s (%s%s), want %s with action %s (%s)", kind, name, row.Status, row.Action, row.Message, row.Held, status, action, words)
	}
	return r
}

func TestCredentialIsSetRotatedAndRestored(t *testing.T) {
	s, _ := signedIn(t)
	billing, web := s.User("billing").Invent().Store(), s.User("web").Invent()
	secrets := []string{billing.Password, web.Password}
	s.Repo.Commit(billing.Credential(""), web.Credential(""))
	r := expectCredential(t, s.SyncFailing("--log-level", "debug"), billing, "in-sync", "create", "")
	expectCredential(t, r, web, "blocked", "none", "the file "+web.Login+" in secretsDir cannot be read")
	examine(t, s, 1).expect("credentials", "failed", web.Name+": the file")
	billing.ExpectSignIn(true)
	web.Store()
	expectCredential(t, s.Sync(), web, "in-sync", "create", "")

	// A new file alone changes nothing.
	old := *billing
	secrets = append(secrets, billing.Invent().Store().Password)
	s.Sync().ExpectNoWrites()
	examine(t, s, 0).expect("credentials", "warning", "does not sign in")
	s.Repo.Commit(billing.Credential("version: 2\n"))
	if out := s.Exec("plan"); !strings.Contains(out.Stdout, "its password is set from secretsDir, as version 2") {
		t.Errorf("the plan is:\n%s", out.Stdout)
	}
	expectCredential(t, s.Sync(), billing, "in-sync", "update", "")
	billing.ExpectSignIn(true)
	old.ExpectSignIn(false)

	hand := s.User("billing").Register()
	secrets = append(secrets, hand.Password)
	r = expectCredential(t, s.Sync(), billing, "drifted", "none", "").ExpectNoBrokerWrites()
	pull := s.OnlyOpen()
	if !strings.Contains(pull.Body, "only adds a note") || strings.Contains(r.Stdout+r.Stderr+pull.Body+strings.Join(pull.Changes(), ""), `set-`) {
		t.Errorf("want a note with no value, got:\n%s", pull.Body)
	}
	for range 10 {
		s.Sync().ExpectNoWrites()
	}
	pull.Close()
	web.Unregister()
	r = expectCredential(t, s.Sync(), billing, "in-sync", "restore", "")
	expectCredential(t, r, web, "drifted", "none", "")
	billing.ExpectSignIn(true)
	hand.ExpectSignIn(false)

	s.OnlyOpen().Close()
	secrets = append(secrets, hand.Register().Password)
	expectCredential(t, s.Sync(), web, "in-sync", "restore", "")
	web.ExpectSignIn(true)
	s.OnlyOpen().Merge("merge")
	s.Sync().ExpectSummary(scenario.Summary{InSync: 2}).ExpectNoBrokerWrites()
	hand.ExpectSignIn(true)

	// Only the salt tells this one from the last.
	secrets = append(secrets, hand.Register().Password)
	s.ConfigureCluster("onDrift", "revert")
	expectCredential(t, s.Sync(), billing, "in-sync", "restore", "")
	billing.ExpectSignIn(true)
	s.Sync().ExpectNoWrites()
	if history := s.Exec("history").Stdout; !containsAll(history, []string{"version 1 → 2", "version 2 → another password", "version another password → 2"}) {
		t.Errorf("the history is:\n%s", history)
	}
	s.ExpectUnpublished(secrets)
}

func TestCredentialOwnership(t *testing.T) {
	s, self := signedIn(t, scenario.WithoutForge)
	s.ConfigureCluster("include", []string{s.ID + "-*", "User:" + s.ID + "-*"})
	s.ConfigureCluster("exclude", []string{self.Name})
	s.ConfigureCluster("discover", "user")
	kept, doomed, stranger := s.User("kept").Register(), s.User("doomed").Register(), s.User("stranger").Register()
	s.Sync().ExpectNoBrokerWrites()
	requests, err := s.Kafka.Requests(t.Context(), s.ID)
	s.Must(err)
	if offered := s.Repo.Offered("topicsync/discover/prod"); len(offered) > 0 || len(requests) == 0 || strings.Contains(fmt.Sprint(requests), "SCRAM") {
		t.Fatalf("without secretsDir, it offered %v and sent %v", offered, requests)
	}

	before := *doomed
	kept.Store()
	doomed.Invent().Store()
	s.Repo.CommitTo("users", kept.Credential(""), doomed.Credential("onRemove: delete\n"))
	expectCredential(t, s.Report(0, "plan", "--ref", "users"), kept, "pending", "none", "reads no password")
	s.Repo.Merge("users")
	r := expectCredential(t, s.SyncFailing(), kept, "in-sync", "adopt", "").ExpectNoBrokerWrites()
	expectCredential(t, r, doomed, "blocked", "none", "does not sign in")
	before.ExpectSignIn(true)

	s.Repo.Merge("topicsync/discover/prod")
	s.Repo.Commit(doomed.Credential("onRemove: delete\nadopt: true\n"))
	expectCredential(t, s.Sync(), stranger, "in-sync", "adopt", "")
	doomed.ExpectSignIn(true)

	// A second way in, by the other mechanism, is drift too.
	altered, err := s.Admin().AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: kept.Login, Mechanism: kadm.ScramSha256, Iterations: 4096, Password: before.Password}})
	s.Must(cmp.Or(err, altered.Error()))
	mechanisms := func() int {
		users, err := s.Admin().DescribeUserSCRAMs(t.Context(), kept.Login)
		s.Must(err)
		return len(users[kept.Login].CredInfos)
	}
	s.Await("the second mechanism", func() bool { return mechanisms() == 2 })
	expectCredential(t, s.Sync(), kept, "drifted", "none", "")
	if expectCredential(t, s.Sync("--restore", kept.Name), kept, "in-sync", "restore", "keeps only the one for SCRAM-SHA-512"); mechanisms() != 1 {
		t.Error("the second mechanism outlasted the restore")
	}

	s.Repo.RemoveFrom("main", kept.Credential("").Path, doomed.Credential("").Path)
	s.ConfigureCluster("maxDeletes", 0)
	expectCredential(t, s.SyncFailing(), doomed, "blocked", "none", "--allow-deletes").ExpectNoBrokerWrites()
	s.ConfigureCluster("maxDeletes", 1)
	expectCredential(t, s.Sync(), doomed, "in-sync", "delete", "its ACLs stay")
	doomed.ExpectSignIn(false)
	kept.ExpectSignIn(true)
	stranger.ExpectSignIn(true)

	// A listener that shows no salts invents no drift.
	s.ConfigureCluster("kafka", map[string]any{"brokers": s.Kafka.Addresses, "clientId": s.ID, "timeout": scenario.Timeout})
	s.Sync().ExpectNoWrites().ExpectSummary(scenario.Summary{InSync: 1})
	s.ExpectUnpublished([]string{kept.Password, doomed.Password, stranger.Password})
}

func TestCredentialCannotLockTopicsyncOut(t *testing.T) {
	s, self := signedIn(t, scenario.WithoutForge)
	const fields = "onRemove: delete\n"
	s.Repo.Commit(self.Store().Credential(fields), s.User("idle").Definition(""))
	expectCredential(t, s.Sync(), self, "in-sync", "adopt", "")
	expectBlocked := func(words string) {
		t.Helper()
		expectCredential(t, s.SyncFailing(), self, "blocked", "none", "would lock topicsync out: it signs in as this user"+words).ExpectNoBrokerWrites()
	}
	s.Repo.Commit(self.Credential(fields + "mechanism: SCRAM-SHA-256\n"))
	expectBlocked(", by SCRAM-SHA-512")
	s.User("topicsync").Invent().Store()
	s.Repo.Commit(self.Credential(fields + "version: 2\n"))
	expectBlocked(", with another password")
	self.Store()
	expectCredential(t, s.Sync(), self, "in-sync", "update", "")
	s.Repo.RemoveFrom("main", self.Credential("").Path)
	expectBlocked(". Have it sign in as another")
}

func TestCredentialWaitsForRights(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.OnSecured)
	self, billing, orders := s.SignIn("allow all prefixed topic "+s.ID+"-"), s.User("billing").Invent().Store(), s.Topic("orders")
	s.Repo.Commit(billing.Credential(""), orders.Definition("partitions: 1\n"))
	expectCredential(t, s.SyncFailing(), billing, "failed", "none", "Grant Describe on the cluster").Expect(orders, "in-sync", "create")
	self.Grant("allow describe cluster")
	expectCredential(t, s.SyncFailing(), billing, "failed", "create", "Grant Alter on the cluster")
	s.SyncFailing().ExpectNoBrokerWrites()
	self.Grant("allow alter cluster")
	s.Sync()
	billing.ExpectSignIn(true)
}
