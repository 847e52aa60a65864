package connect

import (
	"context"
	"fmt"
	"strings"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/reconcile/resource"
)

const failed = "FAILED"

// Condition implements provider.Monitor.
func (p *Provider) Condition() provider.Condition {
	var summaries []string
	unhealthy := map[resource.Key]provider.Ailment{}
	for _, c := range p.clusters {
		ailing := 0
		for name, found := range c.seen {
			if text := found.status.ailment(); text != "" {
				if len(p.clusters) > 1 { // another may have one of the same name
					text += " on " + c.name
				}
				unhealthy[keyOf(name)] = provider.Ailment{Text: text, Down: true}
				ailing++
			}
		}
		if ailing > 0 {
			summaries = append(summaries, fmt.Sprintf("%d of %d connectors on %s %s failed", ailing, len(c.seen), c.name, have(ailing)))
		}
	}
	return provider.Condition{Summary: strings.Join(summaries, "; "), Unhealthy: unhealthy}
}

func (s status) ailment() string {
	if s.Connector.State == failed {
		return "the connector has failed"
	}
	n := 0
	for _, task := range s.Tasks {
		if task.State == failed {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d tasks %s failed", n, len(s.Tasks), have(n))
}

func have(n int) string {
	if n == 1 {
		return "has"
	}
	return "have"
}

// DiagnoseConnection implements provider.Diagnoser.
func (p *Provider) DiagnoseConnection(ctx context.Context) []provider.Finding {
	return few.Map(p.clusters, func(c *cluster) provider.Finding {
		_, err := c.list(ctx)
		return provider.Found(c.name+" connection", fmt.Sprintf("connectors in sight: %d", len(c.seen)), err)
	})
}

// DiagnosePermissions implements provider.Diagnoser. Connect has no way to ask about a right short of using it.
func (p *Provider) DiagnosePermissions(context.Context, []provider.Need) []provider.Finding {
	return nil
}
