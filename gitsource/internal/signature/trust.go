package signature

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

const (
	beginKeyBlock = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	endKeyBlock   = "-----END PGP PUBLIC KEY BLOCK-----"
)

// Trusted is the public keys whose signatures count. Validity is judged by the
// present time, since a commit's own is whatever its signer likes.
type Trusted struct {
	ssh     []ssh.PublicKey
	openPGP openpgp.EntityList
}

// ReadTrusted reads allowed-signers lines, authorized-keys lines and armoured OpenPGP keys, in any mix.
func ReadTrusted(file string) (*Trusted, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading repo.trustedKeysFile: %w", err)
	}
	trusted, lines := &Trusted{}, trimmedLines(content)
	for at := 0; at < len(lines); {
		used, err := trusted.add(lines[at:])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, at+1, err)
		}
		at += used
	}
	return trusted, nil
}

// add takes the entry that lines starts with, and returns how many it spans.
func (t *Trusted) add(lines []string) (used int, err error) {
	switch line := lines[0]; {
	case line == "" || line[0] == '#':
		return 1, nil
	case line != beginKeyBlock:
		return 1, t.addSSH(line)
	}
	used = slices.Index(lines, endKeyBlock) + 1
	keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(strings.Join(lines[:used], "\n")))
	if err != nil {
		return 0, fmt.Errorf("this OpenPGP key is unreadable (%w). Export it again with gpg --armor --export", err)
	}
	t.openPGP = append(t.openPGP, keys...)
	return used, nil
}

func (t *Trusted) addSSH(line string) error {
	// Principals alone read as an unknown option. With options after them, they have to be cut off.
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if end := strings.IndexAny(line, " \t"); err != nil && end > 0 {
		key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(line[end:]))
	}
	if err != nil { // the line is not shown, as it may be of a private key
		return errors.New("this is not a public key. Write a line such as ssh-ed25519 AAAA…, or paste the output of gpg --armor --export")
	}
	for _, option := range options {
		if allowed, err := allows(option); !allowed {
			return err
		}
	}
	t.ssh = append(t.ssh, key)
	return nil
}

// allows says whether a key with this option may sign commits now.
func allows(option string) (bool, error) {
	name, value, _ := strings.Cut(option, "=")
	value = strings.Trim(value, `"`)
	switch strings.ToLower(name) {
	case "cert-authority":
		return false, errors.New("cert-authority is not supported. List each signer's own key")
	case "namespaces":
		return coversGit(strings.Split(value, ",")), nil
	case "valid-after":
		from, err := parseTime(value)
		return err == nil && !time.Now().Before(from), err
	case "valid-before", "expiry-time":
		until, err := parseTime(value)
		return err == nil && time.Now().Before(until), err
	}
	return true, nil
}

func coversGit(patterns []string) (covered bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		matches, _ := path.Match(pattern, namespace)
		if matches && negated {
			return false
		}
		covered = covered || matches
	}
	return covered
}

func parseTime(text string) (time.Time, error) {
	zone := time.Local
	digits, utc := strings.CutSuffix(text, "Z")
	if utc {
		zone = time.UTC
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if at, err := time.ParseInLocation(layout, digits, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time. Write YYYYMMDD, or YYYYMMDDHHMMSSZ", text)
}

// Check returns why a signature does not count, in words that follow the commit's name.
func (t *Trusted) Check(payload []byte, armoured string) error {
	switch {
	case armoured == "":
		return errors.New("is not signed")
	case strings.HasPrefix(armoured, "-----BEGIN SSH SIGNATURE-----"):
		return t.checkSSH(payload, armoured)
	case strings.HasPrefix(armoured, "-----BEGIN PGP SIGNATURE-----"):
		return t.checkOpenPGP(payload, armoured)
	}
	return errors.New("has a signature that is neither SSH nor OpenPGP")
}

func (t *Trusted) checkSSH(payload []byte, armoured string) error {
	made, err := sshsig.Unarmor([]byte(armoured))
	if err != nil {
		return errors.New("has an unreadable SSH signature")
	}
	if !slices.ContainsFunc(t.ssh, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), made.PublicKey.Marshal()) }) {
		return fmt.Errorf("is signed by the SSH key %s, which is not trusted", ssh.FingerprintSHA256(made.PublicKey))
	}
	if sshsig.Verify(bytes.NewReader(payload), made, made.PublicKey, made.HashAlgorithm, namespace) != nil {
		return errors.New("does not match its signature")
	}
	return nil
}

func (t *Trusted) checkOpenPGP(payload []byte, armoured string) error {
	_, err := openpgp.CheckArmoredDetachedSignature(t.openPGP, bytes.NewReader(payload), strings.NewReader(armoured), nil)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return errors.New("is signed by an OpenPGP key that is not trusted")
	case errors.Is(err, pgperrors.ErrKeyExpired), errors.Is(err, pgperrors.ErrKeyRevoked), errors.Is(err, pgperrors.ErrSignatureExpired):
		return fmt.Errorf("has a signature that no longer counts (%w)", err)
	}
	return errors.New("does not match its signature")
}
