package scenario

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/servers"
	"topicsync/provider/kafka/kafkatest"
)

// OnRacks puts the scenario on Racks.
func OnRacks(s *Scenario) {
	var err error
	s.Kafka, err = Racks()
	s.Must(err)
}

// Emulated puts the scenario on its own emulation of a service, which holds no messages.
func Emulated(service kafkatest.Service) Option {
	return func(s *Scenario) {
		emulation := kafkatest.Start(s.t, service)
		s.Kafka = &servers.Kafka{Addresses: emulation.Addresses(), Emulation: emulation}
	}
}

func (s *Scenario) watchEmulation() func() []string {
	before := len(s.Kafka.Emulation.Writes())
	return func() (apis []string) {
		for _, key := range s.Kafka.Emulation.Writes()[before:] {
			apis = append(apis, key.Name())
		}
		return apis
	}
}

// Beside returns the same user at work on another cluster, which the option
// picks. Its topics are that cluster's, and its commands watch that cluster's writes.
func (s *Scenario) Beside(cluster Option) *Scenario {
	s.t.Helper()
	other := *s
	other.topics = nil
	cluster(&other)
	other.client = other.newClient()
	s.t.Cleanup(other.client.Close)
	return &other
}

// AddCluster is Beside, and adds that cluster to the configuration.
func (s *Scenario) AddCluster(name string, cluster Option) *Scenario {
	s.t.Helper()
	other := s.Beside(cluster)
	s.Configure("clusters."+name, map[string]any{
		"kafka":   map[string]any{"brokers": other.Kafka.Addresses, "clientId": s.ID, "timeout": Timeout},
		"include": []string{s.ID + "-*"}, "discover": "none",
	})
	return other
}

// On returns the report with only one cluster's rows.
func (r *Report) On(cluster string) *Report {
	part := *r
	part.Resources = slices.DeleteFunc(slices.Clone(r.Resources), func(row Resource) bool { return row.Cluster != cluster })
	return &part
}

// Admin returns a client for changes by hand that Topic has no method for.
func (s *Scenario) Admin() *kadm.Client { return kadm.NewClient(s.client) }
