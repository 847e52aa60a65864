package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/contents"
	"topicsync/provider/kafka/internal/permission"
	"topicsync/provider/kafka/internal/wire"
)

var _ provider.Diagnoser = (*Provider)(nil)

// DiagnoseConnection implements provider.Diagnoser.
func (p *Provider) DiagnoseConnection(ctx context.Context) []provider.Finding {
	c, err := p.client.Locate(ctx)
	if err != nil {
		return []provider.Finding{provider.Found("connection", "", fmt.Errorf("%w%s", err, p.offeredMechanisms(ctx)))}
	}
	findings := wire.SideBySide(c.Brokers, func(b wire.Broker) provider.Finding {
		return provider.Found(fmt.Sprint("broker ", b.ID), b.Address, p.visit(ctx, c, b))
	})
	news := fmt.Sprintf("cluster %s at %s, by %s", c.ID, c.Entry, p.signIn.describe())
	return append([]provider.Finding{provider.Found("connection", news, nil)}, findings...)
}

func (p *Provider) visit(ctx context.Context, c *wire.Cluster, b wire.Broker) error {
	switch there, err := p.client.Overview(ctx, b.Address); {
	case err != nil:
		return fmt.Errorf("%w. The cluster advertises this address: make it reachable from here, or correct the broker's advertised.listeners", err)
	case there.ID != c.ID:
		return fmt.Errorf("from here, %s is another cluster (%s). Correct the broker's advertised.listeners", b.Address, there.ID)
	}
	return nil
}

func (s *signIn) describe() string {
	way := "plaintext"
	if s.certificates != nil {
		way = "TLS"
	}
	if s.mechanism != nil {
		way += " and " + s.mechanism.Name()
	}
	return way
}

// offeredMechanisms returns a sentence if the first broker wants a mechanism that we do not use.
// A listener lists its own when asked for one that it lacks, and no credentials are sent.
func (p *Provider) offeredMechanisms(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, p.client.Waits.Probe)
	defer cancel()
	s := p.signIn
	client, err := kgo.NewClient(kgo.SeedBrokers(p.config.Brokers[0]), kgo.ClientID(p.config.ClientID), kgo.Dialer(s.dial))
	if err != nil {
		return ""
	}
	defer client.Close()
	request := kmsg.NewPtrSASLHandshakeRequest()
	response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil || response.ErrorCode != kerr.UnsupportedSaslMechanism.Code ||
		s.mechanism != nil && slices.Contains(response.SupportedMechanisms, s.mechanism.Name()) {
		return ""
	}
	return ". The listener requires SASL, and offers " + strings.Join(slices.Sorted(slices.Values(response.SupportedMechanisms)), ", ")
}

// DiagnosePermissions implements provider.Diagnoser.
func (p *Provider) DiagnosePermissions(ctx context.Context, needs []provider.Need) []provider.Finding {
	c, err := p.client.Survey(ctx)
	if err != nil {
		return []provider.Finding{provider.Found("permissions", "", err)}
	}
	findings := append(permission.Diagnose(ctx, c, p.self(), needs), contents.Diagnose(ctx, c, p.self()))
	if p.credentials != nil {
		findings = append(findings, p.credentials.Diagnose(ctx, c, needs)...)
	}
	return findings
}
