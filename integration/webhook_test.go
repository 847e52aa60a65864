package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestWebhookDrivesAPullRequestToTheBroker(t *testing.T) {
	t.Parallel()
	for _, contentType := range []string{"json", "form"} {
		t.Run(contentType, func(t *testing.T) {
			const secret = "a-webhook-secret"
			s := scenario.New(t)
			orders := s.Topic("orders")
			first := s.Repo.Commit(orders.Definition(weekly))
			s.Configure("webhook.secret", secret)
			// After the first pass, only a delivery can cause another.
			controller := s.RunOn("@every 24h")
			controller.Await("the first pass", func() bool { return len(s.Statuses(first, deployStatus)) == 2 })
			controller.AddWebhook(secret, contentType)

			pull := s.OpenPull("longer", orders.Definition("config:\n  retention.ms: 30d\n"))
			controller.Await("the plan", func() bool { return len(pull.Statuses(planStatus)) > 0 })
			expectPlan(t, pull, "success", "retention.ms 7d → 30d")

			pull.Merge("squash")
			orders.AwaitConfig("retention.ms", days30)
			controller.Stop()
		})
	}
}
