package registry

import (
	"context"
	"fmt"
	"slices"

	"topicsync/provider"
	"topicsync/provider/internal/few"
)

var _ provider.Diagnoser = (*Provider)(nil)

// DiagnoseConnection implements provider.Diagnoser.
func (p *Provider) DiagnoseConnection(ctx context.Context) []provider.Finding {
	inventory, err := p.List(ctx)
	news := fmt.Sprintf("subjects listed: %d", len(inventory.Keys))
	if p.listing.modeless {
		news += ". It deletes only for good, so topicsync deletes none"
	}
	findings := []provider.Finding{provider.Found("connection", news, err)}
	if err == nil && p.listing.cut {
		findings = append(findings, provider.Finding{Check: "listing", Status: provider.Warning,
			Message: "it lists no more than 1,000 subjects, so discovery and export may miss some. Define those by hand: defined ones are read by name"})
	}
	return findings
}

// DiagnosePermissions implements provider.Diagnoser. No registry says who may write, short of a write.
func (p *Provider) DiagnosePermissions(ctx context.Context, needs []provider.Need) []provider.Finding {
	if len(needs) == 0 {
		return nil
	} else if _, err := p.List(ctx); err != nil {
		return []provider.Finding{{Check: "permissions", Status: provider.Skipped, Message: "the registry cannot be read"}}
	}
	r := &reader{Provider: p}
	problems := slices.DeleteFunc(few.Map(needs, func(need provider.Need) error {
		if live, _ := r.read(ctx, provider.Want{Key: need.Key}); live.Unreadable != "" {
			return fmt.Errorf("%s cannot be read: %s", need.Name, live.Unreadable)
		} else if !need.Write {
			return nil
		} else if err := p.checkMode(ctx, need.Name); err != nil {
			return fmt.Errorf("%s cannot be changed: %w", need.Name, plain(err))
		}
		return nil
	}), func(err error) bool { return err == nil })
	var err error
	if len(problems) > 0 {
		err = fmt.Errorf("%d of %d subjects are out of reach. %w", len(problems), len(needs), problems[0])
	}
	return []provider.Finding{provider.Found("permissions", "every defined subject can be read; the right to write shows only at a write", err)}
}
