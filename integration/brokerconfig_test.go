package integration

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
	"topicsync/provider/kafka"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

// brokerSettings is the file that discovery offers.
func brokerSettings(config string) scenario.File {
	return scenario.File{Path: "BrokerConfig-prod.yaml", Content: "kind: BrokerConfig\nconfig:\n  " + strings.ReplaceAll(config, "\n", "\n  ") + "\n"}
}

// A cluster has one BrokerConfig, so these steps run in turn on a cluster of their own.
func TestClusterDefaults(t *testing.T) {
	s := scenario.New(t, scenario.OwnKafka(servers.KafkaOptions{}))
	orders := s.Topic("orders")
	s.Deploy(orders.Definition("partitions: 1\n"))

	stockClusterOffersNothing(t, s)
	defaultChangesInPlace(t, s, orders)
	defaultChangedByHand(t, s)
	mistakesAreNotSent(t, s)
	releasedDefaultsStay(t, s)

	p, err := kafka.New(kafka.Config{Brokers: s.Kafka.Addresses, Timeout: scenario.Timeout})
	s.Must(err)
	defer p.Close()
	providertest.Run(t, providertest.Target{Provider: p, Kind: resource.BrokerConfig, ByHand: defaultsByHand(t, s)})

	// Kafka lets a pool of threads at most double at a time.
	s.Repo.Commit(brokerSettings("num.io.threads: 100\nlog.cleaner.backoff.ms: 20s"))
	expectBrokerConfig(t, s.SyncFailing(), "failed", "num.io.threads")
	if fields := s.SyncFailing().ExpectNoBrokerWrites().Resources[0].Fields; len(fields) != 1 {
		t.Errorf("%+v are still to be written, want only the refused one", fields)
	}
}

func defaultsByHand(t *testing.T, s *scenario.Scenario) func(context.Context, resource.Key, string, resource.Value) error {
	return func(_ context.Context, _ resource.Key, field string, value resource.Value) error {
		setDefault(t, s, resource.ShortName(field), value.Text)
		return nil
	}
}

func TestNoRightToDescribeTheClusterCostsNothing(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.Emulated(kafkatest.Apache()))
	s.ConfigureCluster("discover", "user")
	s.Kafka.Emulation.Intercept(func(_ int32, _ kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		response := serve()
		if described, ok := response.(*kmsg.DescribeConfigsResponse); ok {
			for i, answer := range described.Resources {
				if answer.ResourceType == kmsg.ConfigResourceTypeBroker {
					described.Resources[i].ErrorCode = kerr.ClusterAuthorizationFailed.Code
				}
			}
		}
		return response, nil
	})
	s.Deploy(s.Topic("orders").Definition("partitions: 1\n"))
	problems, exported := s.Sync().ExpectNoWrites().Problems, s.Exec("export", "--dir", t.TempDir())
	if len(problems) > 0 || strings.Contains(exported.Stdout+exported.Stderr, "BrokerConfig") {
		t.Errorf("sync has the problems %+v, and export said %+v", problems, exported)
	}
	s.Repo.Commit(brokerSettings("log.retention.ms: 3d"))
	expectBrokerConfig(t, s.SyncFailing().ExpectNoBrokerWrites(), "failed", "Grant DescribeConfigs on the cluster")
}

func stockClusterOffersNothing(t *testing.T, s *scenario.Scenario) {
	s.ConfigureCluster("discover", "user")
	setDefault(t, s, followerRate, "1000000")
	s.Sync().ExpectNoWrites()
	if text := exportedSettings(t, s); text != "" {
		t.Errorf("export wrote %q for what Kafka and its tools set", text)
	}

	setDefault(t, s, "num.io.threads", "9")
	s.Sync()
	s.OnlyOpen().Merge("merge")
	expectBrokerConfig(t, s.Sync().ExpectNoBrokerWrites(), "in-sync", "")
	if text := exportedSettings(t, s); text != brokerSettings("num.io.threads: 9").Content {
		t.Errorf("export wrote %q", text)
	}
}

func defaultChangesInPlace(t *testing.T, s *scenario.Scenario, orders *scenario.Topic) {
	before := orders.Live()
	for _, retention := range []string{"30d", "3d   # agreed with legal"} {
		s.Repo.Commit(brokerSettings("log.retention.ms: " + retention))
		expectOneChange(t, s)
		s.Sync().ExpectSummary(scenario.Summary{Change: 1, InSync: 1})
	}
	described, err := s.Admin().DescribeTopicConfigs(t.Context(), orders.Name)
	s.Must(err)
	if !slices.ContainsFunc(described[0].Configs, func(c kadm.Config) bool { return c.Key == "retention.ms" && c.MaybeValue() == days3 }) {
		t.Error("the topic does not inherit the new retention")
	}
	if got := defaultsOf(t, s); !slices.Equal(got, []string{followerRate, "log.retention.ms=" + days3, "min.insync.replicas=1"}) {
		t.Errorf("the cluster's defaults are %q", got)
	}
	orders.ExpectSame(before)
	s.Sync().ExpectSummary(scenario.Summary{InSync: 2}).ExpectNoWrites()
}

func defaultChangedByHand(t *testing.T, s *scenario.Scenario) {
	setDefault(t, s, "log.retention.ms", days30)
	s.Sync().ExpectSummary(scenario.Summary{Drifted: 1, InSync: 1}).ExpectNoBrokerWrites()
	proposal := s.OnlyOpen()
	proposal.ExpectChanges("-  log.retention.ms: 3d   # agreed with legal", "+  log.retention.ms: 30d   # agreed with legal")
	proposal.Close()
	expectBrokerConfig(t, s.SyncFailing().ExpectNoBrokerWrites(), "blocked", "can discard data")
	s.Sync("--restore", scenario.Cluster).ExpectSummary(scenario.Summary{Change: 1, InSync: 1})
}

func mistakesAreNotSent(t *testing.T, s *scenario.Scenario) {
	for config, want := range map[string]string{
		"retention.ms: 1d":          "Did you mean log.retention.ms?",
		"acme.tier.enable: true":    "no setting of that name",
		"num.partitions: 4":         "needs a restart",
		"ssl.key.password: hunter2": "is a secret",
	} {
		s.Repo.Commit(brokerSettings("log.retention.ms: 3d\n" + config))
		r := s.SyncFailing().ExpectNoBrokerWrites()
		if expectBrokerConfig(t, r, "blocked", want); strings.Contains(r.Stdout+r.Stderr, "hunter2") {
			t.Error("a secret is shown")
		}
	}
}

func releasedDefaultsStay(t *testing.T, s *scenario.Scenario) {
	s.Repo.Commit(scenario.File{Path: brokerSettings("").Path, Content: "# Nothing for now.\n"})
	expectBrokerConfig(t, s.Sync().ExpectNoBrokerWrites(), "in-sync", "no longer managed")
	_, err := s.Admin().AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Name: "log.retention.ms", Op: kadm.DeleteConfig}})
	s.Must(err)
	s.Await("the default to go", func() bool { return len(defaultsOf(t, s)) == 2 })
}

func setDefault(t *testing.T, s *scenario.Scenario, key, value string) {
	t.Helper()
	responses, err := s.Admin().AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}})
	s.Must(err)
	s.Must(responses[0].Err)
	s.Await(key+" to show", func() bool {
		all := defaultsOf(t, s)
		return slices.Contains(all, key+"="+value) || slices.Contains(all, key)
	})
}

// defaultsOf lists the cluster-wide defaults as key=value, and a throttle by its key alone.
func defaultsOf(t *testing.T, s *scenario.Scenario) (all []string) {
	described, err := s.Admin().DescribeBrokerConfigs(t.Context())
	s.Must(err)
	for _, c := range described[0].Configs {
		if c.Key != followerRate {
			c.Key += "=" + c.MaybeValue()
		}
		all = append(all, c.Key)
	}
	slices.Sort(all)
	return all
}

func exportedSettings(t *testing.T, s *scenario.Scenario) string {
	dir := t.TempDir()
	if out := s.Exec("export", "--dir", dir); out.ExitCode != 0 {
		t.Fatalf("export exited %d", out.ExitCode)
	}
	var found string
	s.Must(filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), "BrokerConfig") {
			found = string(text)
		}
		return err
	}))
	return found
}

func expectOneChange(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if out := s.Exec("plan"); !strings.Contains(out.Stdout, "0 to add, 1 to change, 0 to destroy") || !out.Writes.None() {
		t.Fatalf("plan wrote %+v and said:\n%s", out.Writes, out.Stdout)
	}
}

func expectBrokerConfig(t *testing.T, r *scenario.Report, status, words string) {
	t.Helper()
	if !slices.ContainsFunc(r.Resources, func(row scenario.Resource) bool {
		return row.Kind == "BrokerConfig" && row.Name == scenario.Cluster && row.Status == status && strings.Contains(row.Message, words)
	}) {
		t.Fatalf("want BrokerConfig %s saying %q, got %+v", status, words, r.Resources)
	}
}
