package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keys returns what to sign in with, in the order to try it. The order counts,
// since a forge takes the first key of any account, and a server only a few tries.
func (d *sshDialer) keys(ctx context.Context) ([]ssh.Signer, error) {
	if d.keyFile != "" {
		key, _, err := d.readKey(d.keyFile)
		return []ssh.Signer{key}, err
	}
	others, problems := agentKeys(ctx)
	var named, files []ssh.Signer
	for _, path := range d.identityFiles {
		key, public, err := d.readKey(path)
		held := slices.IndexFunc(others, func(other ssh.Signer) bool {
			return public != nil && bytes.Equal(other.PublicKey().Marshal(), public.Marshal())
		})
		switch {
		case held >= 0:
			named = append(named, others[held])
			others = slices.Delete(others, held, held+1)
		case err == nil && d.identitiesFirst:
			named = append(named, key)
		case err == nil:
			files = append(files, key)
		case !errors.Is(err, fs.ErrNotExist):
			problems = errors.Join(problems, err)
		}
	}
	if keys := slices.Concat(named, others, files); len(keys) > 0 {
		return keys, nil
	}
	if problems != nil {
		return nil, problems
	}
	return nil, errors.New("there is no SSH key. Set repo.sshKeyFile, or add a key to an SSH agent")
}

func agentKeys(ctx context.Context) (keys []ssh.Signer, err error) {
	path := os.Getenv("SSH_AUTH_SOCK")
	if path == "" {
		return nil, nil
	}
	socket, err := dialUntilDone(ctx, "unix", path)
	if err == nil {
		keys, err = agent.NewClient(socket).Signers()
	}
	if err != nil {
		return nil, fmt.Errorf("repo.sshKeyFile is not set, and the SSH agent does not answer: %w", err)
	}
	return keys, nil
}

// readKey returns the public half, if it can, even with an error: the agent may hold the rest.
func (d *sshDialer) readKey(path string) (key ssh.Signer, public ssh.PublicKey, err error) {
	pem, err := os.ReadFile(path)
	if err == nil {
		key, err = ssh.ParsePrivateKey(pem)
	}
	if locked := (*ssh.PassphraseMissingError)(nil); errors.As(err, &locked) {
		if public = locked.PublicKey; d.passphrase != nil {
			key, err = d.unlock(pem)
		}
	} else if err != nil {
		public, _, _, _, _ = ssh.ParseAuthorizedKey(pem)
	}
	if err != nil {
		return nil, public, fmt.Errorf("reading the SSH key %s: %w", path, err)
	}
	return key, key.PublicKey(), nil
}

func (d *sshDialer) unlock(pem []byte) (ssh.Signer, error) {
	passphrase, err := readSecret(d.passphrase, "passphrase")
	if err != nil {
		return nil, err
	}
	return ssh.ParsePrivateKeyWithPassphrase(pem, []byte(passphrase))
}
