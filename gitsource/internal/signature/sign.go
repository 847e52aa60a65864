// Package signature signs commits, and checks their signatures, with SSH and OpenPGP keys.
package signature

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// namespace keeps an SSH signature that was made for another purpose from passing as a commit's.
const namespace = "git"

// Sign returns an armoured signature of the payload.
type Sign func(payload []byte) (string, error)

// KeyFile is a private key that may be replaced at any time.
type KeyFile struct {
	Path string
	// Passphrase may be nil.
	Passphrase func() (string, error)

	// Unlocking is slow on purpose, so it is done once for each content.
	mu       sync.Mutex
	content  string
	unlocked Sign
}

var (
	errLocked     = errors.New("the key is locked. Set repo.signingKeyPassphrase")
	errPassphrase = errors.New("the passphrase does not unlock the key. Check repo.signingKeyPassphrase")
	errNoKey      = errors.New("it holds no private key. Give an SSH private key, or the output of gpg --armor --export-secret-keys")
)

// Load reads and unlocks the key.
func (k *KeyFile) Load() (Sign, error) {
	content, err := os.ReadFile(k.Path)
	if err != nil {
		return nil, fmt.Errorf("reading repo.signingKeyFile: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unlocked == nil || k.content != string(content) {
		sign, err := k.unlock(content)
		if err != nil {
			return nil, fmt.Errorf("repo.signingKeyFile %s: %w", k.Path, err)
		}
		k.content, k.unlocked = string(content), sign
	}
	return k.unlocked, nil
}

func (k *KeyFile) unlock(content []byte) (_ Sign, err error) {
	var passphrase string
	if k.Passphrase != nil {
		if passphrase, err = k.Passphrase(); err != nil {
			return nil, err
		}
	}
	text := strings.Join(trimmedLines(content), "\n")
	if strings.Contains(text, "PRIVATE KEY-----") {
		return unlockSSH([]byte(text), []byte(passphrase))
	}
	keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(text))
	if err != nil {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(content))
	}
	switch {
	case err != nil || len(keys) == 0 || keys[0].PrivateKey == nil:
		return nil, errNoKey
	case len(keys) > 1:
		return nil, errors.New("it holds several keys. Export only the one to sign with")
	}
	return unlockOpenPGP(keys[0], []byte(passphrase))
}

// trimmedLines undoes what editors and YAML do to a key: a BOM, CRLF and indentation.
func trimmedLines(content []byte) []string {
	lines := strings.Split(strings.TrimPrefix(string(content), "\uFEFF"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

func unlockSSH(content, passphrase []byte) (Sign, error) {
	key, err := ssh.ParsePrivateKey(content)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if len(passphrase) == 0 {
			return nil, errLocked
		}
		if key, err = ssh.ParsePrivateKeyWithPassphrase(content, passphrase); err != nil {
			return nil, errPassphrase
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the SSH key cannot be used: %w", err)
	}
	return func(payload []byte) (string, error) {
		made, err := sshsig.Sign(bytes.NewReader(payload), key, sshsig.HashSHA512, namespace)
		if err != nil {
			return "", err
		}
		return string(sshsig.Armor(made)), nil
	}, nil
}

func unlockOpenPGP(key *openpgp.Entity, passphrase []byte) (Sign, error) {
	if err := key.DecryptPrivateKeys(passphrase); err != nil && len(passphrase) == 0 {
		return nil, errLocked
	} else if err != nil {
		return nil, errPassphrase
	}
	sign := func(payload []byte) (string, error) {
		var armoured strings.Builder
		if err := openpgp.ArmoredDetachSign(&armoured, key, bytes.NewReader(payload), nil); err != nil {
			return "", fmt.Errorf("the OpenPGP key cannot sign; it may have expired: %w", err)
		}
		return armoured.String(), nil
	}
	_, err := sign(nil)
	return sign, err
}
