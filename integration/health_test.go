package integration

import (
	"fmt"
	"maps"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestStoppedBrokerShowsAsHealthAndNothingElse(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge, scenario.OwnKafka(servers.KafkaOptions{Brokers: 2, Heap: "256m", Properties: quickRestarts}))
	want := deployAcrossTwoBrokers(s)
	run := s.Run()
	awaitUnhealthy := func(down, degraded float64) {
		const series = `topicsync_unhealthy_resources{cluster="prod",state=%q}`
		run.Await("the metric", func() bool {
			metrics := scrape(t, run)
			return metrics[passCount] > 0 && metrics[fmt.Sprintf(series, "down")] == down && metrics[fmt.Sprintf(series, "degraded")] == degraded
		})
	}
	awaitUnhealthy(0, 0)

	s.Must(s.Kafka.Brokers[1].Stop())

	awaitUnhealthy(2, 1)
	run.Stop()
	awaitHealth(s, want)
	const whole = "1 of 6 partitions is offline, and 4 of 6 partitions are under-replicated"
	for _, command := range []string{"status", "plan"} {
		expectText(t, s.Exec(command).Stdout, whole, "1 of 2 partitions is offline", "below minimum in-sync", "3 unhealthy")
	}
	s.Report(0, "plan", "--detailed-exitcode")
	s.Sync().ExpectSummary(scenario.Summary{InSync: 3}).ExpectNoWrites()
	examine(t, s, 0).expect("health", "warning", whole)

	s.Must(s.Kafka.Brokers[1].Start(t.Context()))
	awaitHealth(s, map[string]string{})
}

// deployAcrossTwoBrokers returns the health that each topic has once one of the brokers is stopped.
func deployAcrossTwoBrokers(s *scenario.Scenario) map[string]string {
	single, strict, spare := s.Topic("single"), s.Topic("strict"), s.Topic("spare")
	const twice = "partitions: 2\nreplicationFactor: 2\n"
	s.Deploy(single.Definition("partitions: 2\nreplicationFactor: 1\n"), strict.Definition(twice+"config: {min.insync.replicas: 2}\n"), spare.Definition(twice))
	return map[string]string{
		single.Name: "1 of 2 partitions is offline",
		strict.Name: "2 of 2 partitions are below minimum in-sync replicas",
		spare.Name:  "2 of 2 partitions are under-replicated",
	}
}

func awaitHealth(s *scenario.Scenario, want map[string]string) {
	s.Await(fmt.Sprint("the health ", want), func() bool {
		got := map[string]string{}
		for _, row := range s.Report(0, "status").Resources {
			if row.Health != "" {
				got[row.Name] = row.Health
			}
		}
		return maps.Equal(got, want)
	})
}
