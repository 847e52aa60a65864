package integration

import (
	"crypto/rand"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestOldHistoryStaysOnTheServer(t *testing.T) {
	t.Parallel()
	for name, strict := range map[string]bool{"version 2": false, "version 0 with multi_ack": true} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t)
			fetched := frontGitea(t, s, strict)
			var bulk strings.Builder
			for range 40_000 {
				bulk.WriteString(rand.Text())
			}
			s.Repo.Commit(scenario.File{Path: "bulk.txt", Content: bulk.String()})
			s.Repo.RemoveFrom("main", "bulk.txt")
			s.Repo.Pad(100)
			orders := s.Topic("orders")
			s.Deploy(orders.Definition(weekly))

			// The review is pushed on top of a commit whose parent was never fetched.
			pull := propose(t, s, orders, days30)
			pull.ExpectChanges(retentionEdit("7d", "30d")...)
			s.Repo.Commit(s.Topic("refunds").Definition(weekly))
			s.Sync().ExpectSummary(scenario.Summary{Add: 1, Drifted: 1})

			if got := fetched.Load(); got > int64(bulk.Len()/10) {
				t.Errorf("%d bytes were fetched, beside an old file of %d", got, bulk.Len())
			}
		})
	}
}
