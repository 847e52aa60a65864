package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Realm is the KDC's one realm.
const Realm = "TEST.LOCAL"

const (
	krb5Version = "1.21.3"
	krb5Advice  = "Install MIT Kerberos (apt install krb5-kdc krb5-admin-server, or brew install krb5), " +
		"or install micromamba and the tests will fetch it from conda-forge."
)

const krb5Config = `[libdefaults]
default_realm = ` + Realm + `
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
udp_preference_limit = 1

[realms]
` + Realm + ` = {
kdc = %[1]s
kdc_listen = %[1]s
kdc_tcp_listen = %[1]s
database_name = %[2]s/principal
key_stash_file = %[2]s/stash
}
`

// A KDC is an MIT Kerberos server.
type KDC struct {
	ConfigFile string

	programs string
	daemon   daemon
	mu       sync.Mutex // the database takes one writer
}

func startKDC(ctx context.Context, dir string) (*KDC, error) {
	programs, err := findKerberos(ctx)
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	k := &KDC{ConfigFile: filepath.Join(dir, "krb5.conf"), programs: programs}
	if err := writeFile(k.ConfigFile, fmt.Sprintf(krb5Config, address, dir)); err != nil {
		return nil, err
	}
	if _, err := output(k.command(ctx, "kdb5_util", "create", "-s", "-P", rand.Text())); err != nil {
		return nil, err
	}
	k.daemon = daemon{
		name: "the KDC", log: filepath.Join(dir, "kdc.log"),
		command: func() *exec.Cmd { return k.command(context.Background(), "krb5kdc", "-n") },
		ready: func(ctx context.Context) bool {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			return err == nil && connection.Close() == nil
		},
	}
	return k, k.daemon.start(ctx)
}

// findKerberos returns the folder of the server's programs.
func findKerberos(ctx context.Context) (string, error) {
	// Packages put them where a user's PATH does not lead.
	for _, name := range []string{"krb5kdc", "/usr/sbin/krb5kdc", "/opt/homebrew/opt/krb5/sbin/krb5kdc", "/usr/local/opt/krb5/sbin/krb5kdc"} {
		if program, err := exec.LookPath(name); err == nil {
			if _, err := exec.LookPath(filepath.Join(filepath.Dir(program), "kadmin.local")); err == nil {
				return filepath.Dir(program), nil
			}
		}
	}
	dir, err := fetchFromConda(ctx, "krb5", krb5Version, krb5Advice)
	return filepath.Join(dir, "sbin"), err
}

func (k *KDC) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(k.programs, program), args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.ConfigFile, "KRB5_KDC_PROFILE="+k.ConfigFile)
	return cmd
}

// Keytab adds a principal, and returns the file that holds its keys.
func (k *KDC) Keytab(ctx context.Context, principal string) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	file := filepath.Join(filepath.Dir(k.ConfigFile), strings.ReplaceAll(principal, "/", "-")+".keytab")
	if _, err := output(k.command(ctx, "kadmin.local", "-p", "admin", "addprinc", "-randkey", principal)); err != nil {
		return "", err
	}
	_, err := output(k.command(ctx, "kadmin.local", "-p", "admin", "ktadd", "-k", file, principal))
	return file, err
}
