package principal

import (
	"strings"
	"testing"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func TestLockOut(t *testing.T) {
	const admin = "User:me allow all cluster; User:me allow all topic *"
	for _, tc := range []struct {
		name, have, change, want string
		open                     bool
	}{
		{name: "own cluster grant revoked", have: admin, change: "-User:me allow all cluster", want: "lose alter on the cluster"},
		{name: "own topic grant revoked", have: admin, change: "-User:me allow all topic *", want: "lose describe on topics"},
		{name: "replaced by what is needed", have: admin, change: "-User:me allow all cluster; User:me allow alter cluster; User:me allow alterConfigs cluster"},
		{name: "a grant that another covers", have: admin + "; User:me allow describe cluster", change: "-User:me allow describe cluster"},
		{name: "everyone is denied", have: admin, change: "User:* deny alter cluster", want: "lose alter on the cluster"},
		{name: "denied on some topics", have: admin, change: "User:* deny all prefixed topic pay", want: "the topics that start with pay"},
		{name: "denied from here", have: admin, change: "User:* deny all cluster from 127.0.0.1", want: "on the cluster"},
		{name: "denied from elsewhere", have: admin, change: "User:* deny all cluster from 192.0.2.77"},
		{name: "denied what it never does", have: admin, change: "User:* deny read topic *"},
		{name: "another is denied", have: admin, change: "User:app deny all cluster"},
		{name: "it relies on everyone's grant", have: "User:* allow all cluster", change: "-User:* allow all cluster", want: "on the cluster"},
		{name: "a topic that it only sees", have: "User:* allow read topic news", change: "-User:* allow read topic news"},
		{name: "the first on an open cluster", open: true, change: "User:app allow idempotentWrite cluster", want: "the first ACL on the cluster"},
		{name: "the first is its own", open: true, change: "User:me allow all cluster"},
		{name: "the last on a cluster that may be open", open: true, have: admin, change: "-User:me allow all cluster", want: "on the cluster"},
		{name: "a first grant on an open topic", open: true, change: "User:* allow read topic news"},
		{name: "a first denial on an open topic", open: true, change: "User:me deny all topic news", want: "topic news"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			now := applying(access{self: "User:me", bindings: map[binding]bool{}, open: tc.open}, tc.have)
			if got := now.loss(applying(now, tc.change)); !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

// applying takes "principal entry" to add, with a minus before it to remove, between semicolons.
func applying(a access, script string) access {
	for step := range strings.SplitSeq(script, "; ") {
		step, removes := strings.CutPrefix(step, "-")
		principal, entry, _ := strings.Cut(step, " ")
		a = a.after(provider.Change{Key: keyOf(principal), Set: resource.Values{resource.ACLPrefix + entry: {IsSet: !removes}}})
	}
	return a
}
