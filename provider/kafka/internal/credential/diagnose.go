package credential

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// Diagnose says whether users can be read, whether each has its file, and whether a password set by hand would show.
func (k *Kind) Diagnose(ctx context.Context, c *wire.Cluster, needs []provider.Need) (findings []provider.Finding) {
	const check, shown = "credentials", 5
	if l := describe(ctx, c, c.Entry); l.err != nil {
		return []provider.Finding{provider.Found(check, "", l.err)}
	}
	var wanted []provider.Want
	for _, need := range needs {
		if need.Kind == resource.Credential.Name && need.Write && !need.Delete {
			wanted = append(wanted, provider.Want{Key: need.Key, Declared: resource.Fields{}})
		}
	}
	lives, _ := k.Read(ctx, c, provider.Query{Wanted: wanted, Careful: true}) // each says why it is unreadable
	var blind []provider.Finding
	for i, live := range lives {
		name := wanted[i].Name
		if _, err := k.Password(userOf(name)); err != nil && live.Found { // it works until its password has to be set
			findings = append(findings, provider.Finding{Check: check, Status: provider.Warning, Message: name + ": " + err.Error()})
		} else if err != nil {
			findings = append(findings, provider.Found(check, "", fmt.Errorf("%s: %w", name, err)))
		} else if live.Unreadable != "" {
			findings = append(findings, provider.Found(check, "", fmt.Errorf("%s: %s", name, live.Unreadable)))
		} else if m := mechanismNamed(live.Fields[resource.Mechanism]); live.Found && !k.offered(offer{c.Reachable[0].Address, m}) {
			blind = []provider.Finding{{Check: check, Status: provider.Warning, Message: fmt.Sprintf(
				"the listener in kafka.brokers does not offer %s, so a password set by hand shows only if its iterations change. Use a listener that does", m)}}
		} else if live.Unmatched != "" {
			findings = append(findings, provider.Finding{Check: check, Status: provider.Warning, Message: name + ": " + live.Unmatched + ", or raise version to have the file's set"})
		}
	}
	if more := len(findings) - shown; more > 0 {
		slices.SortStableFunc(findings, func(a, b provider.Finding) int { return cmp.Compare(a.Status, b.Status) }) // failures first
		findings = findings[:shown]
		findings[shown-1].Message += fmt.Sprintf(" (and %d more)", more)
	}
	if findings = slices.Concat(findings, blind); len(findings) == 0 {
		return []provider.Finding{provider.Found(check, fmt.Sprintf("each has its file in secretsDir (%d)", len(wanted)), nil)}
	}
	return findings
}
