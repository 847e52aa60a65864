package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"topicsync/reconcile/resource"
)

const (
	maxRedirects = 10
	// brokersKeep is how long a listed broker is trusted without asking again.
	brokersKeep = time.Minute
)

// brokerList holds the cluster's own brokers, as host:port.
type brokerList struct {
	sync.Mutex
	addresses []string
	read      time.Time
}

// mayFollow refuses a redirect that would show the credentials to anyone but
// this cluster: brokers also redirect to peer clusters, which are not ours to change.
func (c *Client) mayFollow(ctx context.Context, from string, to *url.URL) error {
	if to.Scheme != "https" && (to.Scheme != "http" || strings.HasPrefix(from, "https:")) {
		return fmt.Errorf("a redirect to %s://%s is not followed, since it is not encrypted. Give the brokers a webServicePortTls", to.Scheme, to.Host)
	}
	if strings.EqualFold(to.Host, c.home.Host) || resource.MatchAny(c.cfg.RedirectHosts, to.Host) || c.isBroker(ctx, to) {
		return nil
	}
	return fmt.Errorf("a redirect to %s is not followed, since the cluster does not list it as a broker. If it is one, add it to pulsar.redirectHosts", to.Host)
}

func (c *Client) isBroker(ctx context.Context, target *url.URL) bool {
	list := &c.brokers
	list.Lock()
	defer list.Unlock()
	// A broker is listed by its plain port, and its certificate vouches for its other one.
	matches := func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		return strings.EqualFold(address, target.Host) || target.Scheme == "https" && strings.EqualFold(host, target.Hostname())
	}
	if time.Since(list.read) < brokersKeep && slices.ContainsFunc(list.addresses, matches) {
		return true
	}
	list.addresses, list.read = nil, time.Now()
	answer, _, err := c.exchange(ctx, http.MethodGet, c.home.String()+"brokers", nil)
	return err == nil && json.Unmarshal(answer, &list.addresses) == nil && slices.ContainsFunc(list.addresses, matches)
}
