package credential

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// This file learns what it can from the start of a sign-in as the user, or from the whole of one.

// ownIterations is no tool's default, so that another's write shows even where no salt does.
const ownIterations = 8200

// mechanism is the protocol's number for one.
type mechanism int8

const (
	sha256Mechanism mechanism = 1
	sha512Mechanism mechanism = 2
)

func mechanismNamed(name string) mechanism {
	if strings.EqualFold(name, sha256Mechanism.String()) {
		return sha256Mechanism
	}
	return sha512Mechanism
}

func (m mechanism) String() string {
	if m == sha256Mechanism {
		return "SCRAM-SHA-256"
	}
	return "SCRAM-SHA-512"
}

func (m mechanism) salted(password string, salt []byte) ([]byte, error) {
	if m == sha256Mechanism {
		return pbkdf2.Key(sha256.New, password, salt, ownIterations, sha256.Size)
	}
	return pbkdf2.Key(sha512.New, password, salt, ownIterations, sha512.Size)
}

// offer is a mechanism on one broker's listener.
type offer struct {
	address string
	mechanism
}

// offered reports whether the listener has the mechanism, as far as is known.
func (k *Kind) offered(o offer) bool {
	refused, ok := k.unoffered.Load(o)
	return k.Options != nil && (!ok || time.Since(refused.(time.Time)) > time.Hour)
}

// salt returns the one that a broker gives whoever names the user, or "" if the listener lacks the mechanism.
func (k *Kind) salt(ctx context.Context, c *wire.Cluster, o offer, user string, iterations int32) (string, error) {
	if !k.offered(o) {
		return "", nil
	}
	challenge, err := k.signIn(ctx, c, o, user, "")
	parts := strings.Split(challenge, ",") // the nonce, the salt and the iterations
	switch {
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		k.unoffered.Store(o, time.Now())
		return "", nil
	case err != nil:
		return "", err
	case len(parts) < 3 || parts[2] != "i="+strconv.Itoa(int(iterations)):
		return "", errors.New("it is being changed just now")
	}
	return strings.TrimPrefix(parts[1], "s="), nil
}

// trial is what came of signing in with a password while the user had a mark. It stays in memory.
type trial struct {
	of    [sha256.Size]byte
	works bool
}

// compare says in live whether the user's password is the one in its file.
func (k *Kind) compare(ctx context.Context, c *wire.Cluster, at view, user string, live *resource.Live) {
	password, err := k.Password(user)
	if err != nil {
		live.Unmatched = err.Error()
		return
	}
	now := trial{of: sha256.Sum256([]byte(live.Fields[resource.PasswordVersion] + " " + password)), works: true}
	for m, iterations := range at.users[user] {
		last, _ := k.tried.Load(user)
		if o := (offer{at.Address, m}); !k.offered(o) {
			if iterations != ownIterations {
				live.Unmatched = fmt.Sprintf("its password cannot be tried, since the listener in kafka.brokers does not offer %s. Use one that does", m)
				return
			}
		} else if last, ok := last.(trial); ok && last.of == now.of {
			now = last
		} else if _, err := k.signIn(ctx, c, o, user, password); errors.Is(err, kerr.SaslAuthenticationFailed) && !wire.TooManyConnects(err) {
			now.works = false
		} else if err != nil {
			*live = resource.Live{Unreadable: fmt.Sprintf("trying its password on broker %s: %v", at.Address, err)}
			return
		}
	}
	k.tried.Store(user, now)
	if live.Matches = map[string]bool{resource.PasswordVersion: now.works}; !now.works {
		live.Unmatched = "the password in its file does not sign in. Put its present one there"
	}
}

// errEnough ends a sign-in that has shown what was wanted, so that no request is ever sent as the user.
var errEnough = errors.New("the sign-in went far enough")

// signIn returns the broker's challenge. Without a password it stops there, which no broker counts as a failure.
func (k *Kind) signIn(ctx context.Context, c *wire.Cluster, o offer, user, password string) (challenge string, _ error) {
	auth := scram.Auth{User: user, Pass: cmp.Or(password, "unsent")}
	p := &probe{Mechanism: auth.AsSha512Mechanism(), whole: password != ""}
	if o.mechanism == sha256Mechanism {
		p.Mechanism = auth.AsSha256Mechanism()
	}
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(o.address), kgo.SASL(p), kgo.DisableClientMetrics()}, k.Options...)...)
	if err != nil {
		return "", err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, c.Waits.Request)
	defer cancel()
	if _, err = client.SeedBrokers()[0].Request(ctx, kmsg.NewPtrApiVersionsRequest()); !errors.Is(err, errEnough) {
		return "", err
	}
	return p.challenge, nil
}

// probe is a mechanism, and its one session, that keeps the broker's first challenge.
type probe struct {
	sasl.Mechanism
	whole     bool
	session   sasl.Session
	challenge string
}

func (p *probe) Authenticate(ctx context.Context, host string) (_ sasl.Session, first []byte, err error) {
	p.session, first, err = p.Mechanism.Authenticate(ctx, host)
	return p, first, err
}

func (p *probe) Challenge(challenge []byte) (done bool, answer []byte, err error) {
	if p.challenge = cmp.Or(p.challenge, string(challenge)); p.whole {
		done, answer, err = p.session.Challenge(challenge)
	}
	if done || !p.whole {
		return false, nil, errEnough
	}
	return false, answer, err
}
