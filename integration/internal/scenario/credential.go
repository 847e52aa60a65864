package scenario

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Credential returns the file that defines the user's password: its kind and name, then fields.
func (u *User) Credential(fields string) File {
	return File{Path: "credentials/" + u.Login + ".yaml", Content: "kind: Credential\nname: " + u.Name + "\n" + fields}
}

// Store puts the user's password in its file, and gives the cluster that secretsDir.
func (u *User) Store() *User {
	u.s.t.Helper()
	dir := filepath.Join(u.s.dir, "passwords")
	u.s.Must(os.MkdirAll(dir, 0o700))
	u.s.Must(os.WriteFile(filepath.Join(dir, u.Login), []byte(u.Password+"\n"), 0o600))
	u.s.ConfigureCluster("secretsDir", dir)
	return u
}

// Invent picks a new password, and tells no broker.
func (u *User) Invent() *User { u.Password = rand.Text(); return u }

// Unregister deletes the user's password.
func (u *User) Unregister() {
	u.s.t.Helper()
	altered, err := u.s.Admin().AlterUserSCRAMs(u.s.t.Context(), []kadm.DeleteSCRAM{{User: u.Login, Mechanism: kadm.ScramSha512}}, nil)
	u.s.Must(cmp.Or(err, altered.Error()))
	u.s.Await(u.Name+" to be gone", func() bool { return !u.signsIn() })
}

// ExpectSignIn ends the test unless the broker takes the user's password, or refuses it, as wanted.
func (u *User) ExpectSignIn(want bool) {
	u.s.t.Helper()
	if got := u.signsIn(); got != want {
		u.s.t.Fatalf("%s signs in: %t, want %t", u.Name, got, want)
	}
}

func (u *User) signsIn() bool {
	u.s.t.Helper()
	client := u.client()
	defer client.Close()
	err := client.Ping(u.s.t.Context())
	if !errors.Is(err, kerr.SaslAuthenticationFailed) {
		u.s.Must(err)
	}
	return err == nil
}

// Produce writes a message as the user.
func (u *User) Produce(topic *Topic, message string) {
	u.s.t.Helper()
	client := u.client(kgo.RecordDeliveryTimeout(patience))
	defer client.Close()
	u.s.Must(client.ProduceSync(u.s.t.Context(), &kgo.Record{Topic: topic.Name, Value: []byte(message)}).FirstErr())
}
