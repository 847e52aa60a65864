// Package credential reads and sets the passwords of SCRAM users.
//
// A broker never shows a password, so a user's live version is a mark, made of the iterations and
// the random salt that came with it. It changes at every write, and tells nothing of the password.
package credential

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// Kind serves resource.Credential, for as long as its provider lasts.
type Kind struct {
	// Password returns what the user's file holds now.
	Password func(user string) (string, error)
	Own      Own
	// Options open a connection that is not signed in. They are nil if the listener has no SASL.
	Options []kgo.Opt

	listed listing
	// These spare the brokers' logs a failed sign-in on every pass.
	unoffered sync.Map // when each offer was last refused
	tried     sync.Map // each user's last trial
}

// users holds each user's iterations, by mechanism.
type users map[string]map[mechanism]int32

// listing is one broker's answer about every user.
type listing struct {
	users users
	err   error
}

const errUnsupported = provider.Refusal("this cluster does not let clients manage SCRAM users. Manage them with the service's own tools, and remove secretsDir")

func userOf(name string) string { return strings.TrimPrefix(name, resource.UserType) }

func describe(ctx context.Context, c *wire.Cluster, address string) listing {
	if !c.Supports(kmsg.DescribeUserSCRAMCredentials, 0) {
		return listing{err: errUnsupported}
	}
	request := kmsg.NewPtrDescribeUserSCRAMCredentialsRequest()
	// Null also means everyone, but Kafka never answers that to a client without the right.
	request.Users = []kmsg.DescribeUserSCRAMCredentialsRequestUser{}
	response, err := wire.Ask[*kmsg.DescribeUserSCRAMCredentialsResponse](ctx, c.At(address), request)
	if err == nil {
		err = wire.BrokerError(response.ErrorCode, response.ErrorMessage)
	}
	all := users{}
	for i := 0; err == nil && i < len(response.Results); i++ {
		user := response.Results[i]
		if user.ErrorCode != kerr.ResourceNotFound.Code {
			err = wire.BrokerError(user.ErrorCode, user.ErrorMessage)
		}
		for _, info := range user.CredentialInfos {
			if all[user.User] == nil {
				all[user.User] = map[mechanism]int32{}
			}
			all[user.User][mechanism(info.Mechanism)] = info.Iterations
		}
	}
	if err != nil {
		return listing{err: fmt.Errorf("reading SCRAM users: %w", wire.WithGrant(err, "Describe on the cluster"))}
	}
	return listing{users: all}
}

// List never fails, since a cluster's topics must not depend on what it says about its users.
func (k *Kind) List(ctx context.Context, c *wire.Cluster) (keys []resource.Key, _ error) {
	greeted, err := c.Greeted(ctx)
	if k.listed = (listing{err: err}); err == nil {
		k.listed = describe(ctx, greeted, c.Entry)
	}
	if k.listed.err != nil {
		c.Log.Debug("not listing credentials", "reason", k.listed.err)
	}
	for user := range k.listed.users {
		keys = append(keys, resource.Key{Kind: resource.Credential.Name, Name: resource.UserType + user})
	}
	return keys, nil
}

// Read answers for each wanted user, in order. Only a careful read of merged definitions opens their files.
func (k *Kind) Read(ctx context.Context, c *wire.Cluster, query provider.Query) ([]resource.Live, error) {
	if !query.Careful && !c.Surveyed() {
		return k.look(ctx, c, c.Entry, k.listed, query.Wanted), ctx.Err()
	}
	lives, at := k.agree(ctx, c, query.Wanted)
	if query.Careful && !provider.Unmerged(ctx) {
		few.Each(len(lives), func(i int) {
			if want := query.Wanted[i]; lives[i].Found && want.Declared != nil {
				k.compare(ctx, c, at, userOf(want.Name), &lives[i])
			}
		})
	}
	return lives, ctx.Err()
}

// view is what one broker says.
type view struct {
	wire.Broker
	listing
	lives []resource.Live
}

// agree returns what every broker that answers says of each user, and one of those brokers' views.
func (k *Kind) agree(ctx context.Context, c *wire.Cluster, wanted []provider.Want) (lives []resource.Live, first view) {
	answering := c.Reachable
	wire.Eventually(ctx, c.Waits.Disagreement, func() (settled bool) {
		views := wire.SideBySide(answering, func(b wire.Broker) view {
			l := describe(ctx, c, b.Address)
			return view{b, l, k.look(ctx, c, b.Address, l, wanted)}
		})
		first = views[0]
		if views = slices.DeleteFunc(views, func(v view) bool { return v.err != nil }); len(views) == 0 {
			lives = first.lives
			return true
		}
		first, lives, answering = views[0], views[0].lives, nil
		for _, v := range views {
			answering = append(answering, v.Broker)
			for i, live := range v.lives {
				if lives[i].Unreadable == "" && !maps.Equal(live.Fields, lives[i].Fields) || live.Unreadable != "" {
					lives[i] = resource.Live{Unreadable: cmp.Or(live.Unreadable, wire.Disagree(first.Broker, v.Broker))}
				}
			}
		}
		return !slices.ContainsFunc(lives, func(live resource.Live) bool { return live.Unreadable != "" })
	})
	return lives, first
}

// look adds to one broker's listing the salts of the users that Git defines.
func (k *Kind) look(ctx context.Context, c *wire.Cluster, address string, l listing, wanted []provider.Want) []resource.Live {
	if l.err != nil {
		return slices.Repeat([]resource.Live{{Unreadable: l.err.Error()}}, len(wanted))
	}
	// One timeout is enough to show that the broker has stalled.
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	lives := make([]resource.Live, len(wanted))
	few.Each(len(wanted), func(i int) {
		want, user := wanted[i], userOf(wanted[i].Name)
		held, salts := l.users[user], map[mechanism]string{}
		for m, iterations := range held {
			if want.Declared == nil {
				break
			}
			salt, err := k.salt(ctx, c, offer{address, m}, user, iterations)
			if salts[m] = salt; err != nil {
				if errors.Is(err, context.DeadlineExceeded) {
					giveUp(err)
				}
				lives[i].Unreadable = fmt.Sprintf("asking broker %s whether its password has changed: %v", address, cmp.Or(context.Cause(ctx), err))
				return
			}
		}
		if len(held) > 0 {
			lives[i] = liveOf(want, held, salts)
		}
	})
	return lives
}

func liveOf(want provider.Want, held map[mechanism]int32, salts map[mechanism]string) resource.Live {
	all := slices.Sorted(maps.Keys(held))
	shown := all[len(all)-1]
	if declared := mechanismNamed(want.Declared[resource.Mechanism]); held[declared] != 0 {
		shown = declared
	}
	live := resource.Live{
		Found: true, Fields: resource.Fields{resource.Mechanism: shown.String(), resource.PasswordVersion: mark(held, salts)},
		Upheaval: map[string]string{resource.Mechanism: "Its password is set from secretsDir, and its clients must sign in with the new mechanism."},
	}
	if len(all) > 1 {
		live.Upheaval[resource.PasswordVersion] = "It has passwords for both mechanisms, and keeps only the one for " + shown.String() + "."
	}
	if want.Deleting {
		live.Loss = "It can no longer sign in. Its open connections keep working, and its ACLs stay."
	}
	return live
}

// mark starts with what any listener shows, so that a look without the salts gives the start of one with them.
func mark(held map[mechanism]int32, salts map[mechanism]string) string {
	text := fmt.Sprintf("set-%.4x", sha256.Sum256(fmt.Append(nil, held)))
	if salt := salts[sha256Mechanism] + "," + salts[sha512Mechanism]; salt != "," {
		text += fmt.Sprintf("-%.8x", sha256.Sum256([]byte(salt)))
	}
	return text
}
