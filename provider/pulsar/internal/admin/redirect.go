package admin

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

// brokersKeep is how long a listed broker is trusted without asking again.
const brokersKeep = time.Minute

// brokers knows the cluster's own brokers, as host:port.
type brokers struct {
	api        *rest.Client
	configured []string

	mu        sync.Mutex
	addresses []string
	read      time.Time
}

// include fails for any host but this cluster's: brokers also redirect to peer clusters, which are not ours to change.
func (b *brokers) include(ctx context.Context, target *url.URL) error {
	if resource.MatchAny(b.configured, target.Host) || b.listed(ctx, target) {
		return nil
	}
	return errors.New("the cluster does not list it as a broker. If it is one, add it to pulsar.redirectHosts")
}

func (b *brokers) listed(ctx context.Context, target *url.URL) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A broker is listed by its plain port, and its certificate vouches for its other one.
	matches := func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		return strings.EqualFold(address, target.Host) || target.Scheme == "https" && strings.EqualFold(host, target.Hostname())
	}
	if time.Since(b.read) < brokersKeep && slices.ContainsFunc(b.addresses, matches) {
		return true
	}
	b.addresses, b.read = nil, time.Now()
	answer, err := b.api.GetHere(ctx, "brokers")
	return err == nil && json.Unmarshal(answer, &b.addresses) == nil && slices.ContainsFunc(b.addresses, matches)
}
