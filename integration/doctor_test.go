package integration

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

// diagnosis is what doctor printed.
type diagnosis struct {
	scenario.Output
	Checks []struct{ Check, Status, Message string }
	t      *testing.T
}

func examine(t *testing.T, s *scenario.Scenario, exitCode int, flags ...string) diagnosis {
	t.Helper()
	d := diagnosis{Output: s.Exec(append([]string{"doctor", "--output", "json"}, flags...)...), t: t}
	if err := json.Unmarshal([]byte(d.Stdout), &d); err != nil || d.ExitCode != exitCode {
		t.Fatalf("doctor exited %d, want %d: %v", d.ExitCode, exitCode, err)
	}
	if len(d.Writes.Broker) > 0 {
		t.Errorf("doctor wrote to the broker: %v", d.Writes.Broker)
	}
	return d
}

func (d diagnosis) expect(check, status, words string) diagnosis {
	d.t.Helper()
	for _, c := range d.Checks {
		if c.Check == check && c.Status == status && strings.Contains(c.Message, words) {
			return d
		}
	}
	d.t.Errorf("no check %q is %s with %q", check, status, words)
	return d
}

func TestDoctorExplainsAFailedConnection(t *testing.T) {
	n := arrive(t)
	k, plaintext, scram := n.broker, n.Kafka.Addresses[0], n.Kafka.SASLAddresses[0]
	const secret = "not-the-password"
	password := func(mechanism string) settings {
		return settings{"mechanism": mechanism, "username": "nobody", "password": secret}
	}
	token := func(secret, audience string) settings {
		return settings{"mechanism": "oauthbearer", "oauth2": settings{"issuerUrl": k.Issuer.URL, "clientId": "a", "clientSecret": secret, "audience": audience}}
	}
	principal, keytab := n.keytab()
	ticket := func(principal, service string) settings {
		return settings{"mechanism": "gssapi", "kerberos": settings{"principal": principal, "keytabFile": keytab, "serviceName": service, "configFile": k.KDC.ConfigFile}}
	}
	for _, c := range []struct {
		address string
		kafka   settings
		advice  string
	}{
		{plaintext, settings{"tls": true}, "remove kafka.tls"},
		{k.TLS, settings{"tls": false}, "That port speaks TLS"},
		{k.TLS, settings{"tls": settings{}}, "Set kafka.tls.caFile"},
		{k.TLS, settings{"tls": settings{"caFile": k.CAFile, "serverName": "other.test"}}, "The certificate is not for other.test"},
		{k.MTLS, settings{"tls": n.trust()}, "kafka.tls.certFile"},
		{scram, settings{}, "requires SASL, and offers SCRAM-SHA-256, SCRAM-SHA-512"},
		{scram, settings{"sasl": password("plain")}, "Set kafka.sasl.mechanism to one that the listener offers. The listener requires SASL, and offers SCRAM"},
		{plaintext, settings{"sasl": password("plain")}, "remove kafka.sasl"},
		{k.SASLOverTLS, settings{"tls": n.trust(), "sasl": token(secret, "kafka")}, `"invalid_client". Check kafka.sasl.oauth2`},
		{k.SASLOverTLS, settings{"tls": n.trust(), "sasl": token(servers.IssuerSecret, "other")}, "The broker refused the token"},
		{k.SASLOverTLS, settings{"tls": n.trust(), "sasl": ticket("nobody", "kafka")}, "cannot get a Kerberos ticket for nobody"},
		{k.SASLOverTLS, settings{"tls": n.trust(), "sasl": ticket(principal, "other")}, "kafka.sasl.kerberos.serviceName"},
		{scram, settings{"sasl": password("scram-sha-512")}, "Check the user name and the password"},
	} {
		n.connect(c.address, c.kafka)
		d := examine(t, n.Scenario, 1, "--log-level", "debug").expect("connection", "failed", c.advice).expect("permissions", "skipped", "")
		if strings.Contains(d.Stdout+d.Stderr, secret) {
			t.Error("doctor shows a secret")
		}
	}
	n.Repo.Commit(n.Topic("orders").Definition(""))
	if !strings.Contains(n.SyncFailing().Stdout, "Check the user name and the password") {
		t.Error("sync does not give doctor's advice")
	}

	n.connect(k.Astray, settings{})
	examine(t, n.Scenario, 1).expect("connection", "ok", "").expect("broker 1", "failed", "advertised.listeners")
}

func TestDoctorNamesMissingACLs(t *testing.T) {
	n := arrive(t)
	self, orders := n.SignIn(), n.Topic("orders")
	n.Repo.Commit(orders.Definition(""))
	examine(t, n.Scenario, 1).
		expect("cluster permissions", "failed", self.Name+": Describe on the cluster").
		expect("topic permissions", "failed", "Create, Alter, Describe, DescribeConfigs, AlterConfigs on topic "+orders.Name)

	least := n.leastACLs()
	self.Grant(least[:3]...)
	examine(t, n.Scenario, 1).expect("topic permissions", "failed", ": DescribeConfigs, AlterConfigs on topic "+orders.Name)
	self.Grant(least[3:]...)
	examine(t, n.Scenario, 0).expect("topic permissions", "ok", self.Name).expect("consumer groups", "warning", self.Name+" needs Describe on the cluster and on group *")
	self.Grant("allow describe group *")
	examine(t, n.Scenario, 0).expect("consumer groups", "ok", self.Name)
	orders.ExpectAbsent()
}

func TestDoctorChecksTheRepositoryAndLeavesItAsItWas(t *testing.T) {
	s := scenario.New(t, scenario.StockHooks)
	s.Deploy(s.Topic("orders").Definition(weekly))
	s.Repo.CommitTo("topicsync/doctor", scenario.File{Path: "README.md", Content: "Left by an earlier release.\n"})
	before := s.Repo.Branches("")
	examine(t, s, 0).expect("git write", "ok", "").expect("forge", "ok", "gitea").expect("statuses", "ok", "").
		expect("broker 1", "ok", "").expect("plan", "ok", "1 resource")
	if text := s.Exec("doctor").Stdout; !strings.Contains(text, "ok  git read") || !strings.HasSuffix(text, "No check failed.\n") {
		t.Error("the text does not list the checks")
	}

	reviewer, project := s.Gitea.Reviewer, "/repos/"+s.Gitea.Reviewer.Name+"/"+s.ID
	s.Must(s.Gitea.API(t.Context(), reviewer, http.MethodPost, project+"/branch_protections", settings{"rule_name": "topicsync/drift/*/*"}, nil))
	examine(t, s, 1).expect("git read", "ok", "").expect("git write", "failed", "no rule may keep it").expect("statuses", "skipped", "")

	readOnly, err := s.Gitea.Token(t.Context(), s.Gitea.Bot, s.ID, "read:repository")
	s.Must(err)
	s.Setenv(scenario.EnvToken, readOnly)
	examine(t, s, 1).expect("git write", "failed", "").expect("forge", "failed", "not write them")

	s.Setenv(scenario.EnvToken, "not-the-token")
	examine(t, s, 1).expect("git read", "failed", "token").expect("forge", "failed", "token").expect("connection", "ok", "")

	s.Configure("cacheDir", s.Save("file", "")+"/cache")
	examine(t, s, 1).expect("cache", "failed", "Set cacheDir")
	s.Configure("shedule", "@every 1m")
	examine(t, s, 1).expect("configuration", "failed", "Did you mean schedule?")

	if after := s.Repo.Branches(""); !maps.Equal(before, after) {
		t.Errorf("the branches went from %v to %v", before, after)
	}
}

func TestBranchProtectionOnGitea(t *testing.T) {
	s := scenario.New(t, scenario.StockHooks)
	post := func(path string, body settings) error {
		return s.Gitea.API(t.Context(), s.Gitea.Reviewer, http.MethodPost, "/repos/"+s.Gitea.Reviewer.Name+"/"+s.ID+path, body, nil)
	}
	s.Must(post("/branch_protections", settings{"rule_name": "topicsync/*"})) // too shallow to match
	s.Must(post("/branch_protections", settings{
		"rule_name": "topicsync/state/*", "enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{s.Gitea.Bot.Name},
	}))
	s.Deploy(s.Topic("orders").Definition(weekly))
	examine(t, s, 0).expect("git write", "ok", "")
	if err := post("/contents/edit", settings{"branch": "topicsync/state/prod", "content": "YQ=="}); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a person's commit to the record: %v", err)
	}

	// Even the mildest rule keeps a branch from being deleted.
	s.Must(post("/branch_protections", settings{"rule_name": "topicsync/**", "enable_push": true, "enable_force_push": true}))
	examine(t, s, 1).expect("git write", "failed", "Delete that branch by hand")
}

func TestDoctorShowsATokenThatCannotWriteStatuses(t *testing.T) {
	fake := forgetest.NewGitHub(t)
	s := scenario.New(t, scenario.OnGitHub(fake))
	fake.DenyStatuses(true)
	for _, key := range []string{"forge.statuses", "forge.plans"} {
		examine(t, s, 1).expect("git write", "ok", "").expect("forge", "ok", "").expect("statuses", "failed", `"Commit statuses: write"`)
		s.Configure(key, false)
	}
	examine(t, s, 0)
	if branches := s.Repo.Branches(""); len(branches) != 1 {
		t.Errorf("the branches are %v", branches)
	}
}

func TestDoctorSetsAStatusOnGitLabFake(t *testing.T) {
	examine(t, scenario.New(t, scenario.OnGitLab(forgetest.NewGitLab(t))), 0).expect("statuses", "ok", "")
}

func TestDoctorPushesNothingToAnEmptyRepository(t *testing.T) {
	s := scenario.New(t)
	s.Must(s.Gitea.API(t.Context(), s.Gitea.Bot, http.MethodPost, "/user/repos", settings{"name": s.ID}, nil))
	s.Configure("repo.url", strings.Replace(s.Repo.URL, s.Gitea.Reviewer.Name+"/", s.Gitea.Bot.Name+"/", 1))

	d := examine(t, s, 0).expect("git read", "ok", "no commits yet").expect("git write", "skipped", "default branch").
		expect("forge", "skipped", "first commit").expect("statuses", "skipped", "")
	if len(d.Writes.Git) > 0 {
		t.Errorf("doctor pushed: %v", d.Writes)
	}
}

func TestDoctorOnPulsar(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	p := s.AddPulsar()
	onPulsar := func(token string, exitCode int) diagnosis {
		s.Configure("clusters."+scenario.PulsarCluster+".pulsar.token", token)
		return examine(t, s, exitCode, "--cluster", scenario.PulsarCluster)
	}
	p.Do(http.MethodPut, "tenants/acme", `{"adminRoles": ["owner"], "allowedClusters": ["standalone"]}`)
	s.Repo.Commit(scenario.File{Path: "orders.yaml", Content: p.Expand("kind: PulsarNamespace\nname: acme/orders\n")})
	writes := len(p.Writes())

	onPulsar(p.Token, 0).expect("permissions", "ok", "is a superuser")
	onPulsar("not-a-token", 1).expect("connection", "failed", "Check pulsar.token")
	onPulsar(p.TokenOf("owner"), 0).expect("tenant "+s.ID, "ok", "administers")
	onPulsar(p.TokenOf("stranger"), 1).expect("tenant "+s.ID, "failed", "adminRoles")
	if got := p.Writes()[writes:]; len(got) > 0 {
		t.Errorf("doctor wrote to Pulsar: %v", got)
	}
}
