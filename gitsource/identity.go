package gitsource

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"topicsync/gitsource/internal/signature"
)

const (
	ourName  = "topicsync"
	ourEmail = "topicsync@localhost"

	sealHeader = "topicsync-seal"
)

// An identity is whom our commits are by.
type identity struct {
	name, email string
	key         *signature.KeyFile // nil if they are not signed
}

func newIdentity(cfg Config) (identity, error) {
	id := identity{
		name:  cmp.Or(strings.TrimSpace(cfg.CommitterName), ourName),
		email: cmp.Or(strings.TrimSpace(cfg.CommitterEmail), ourEmail),
	}
	if strings.ContainsAny(id.name+id.email, "<>\r\n\x00") {
		return id, errors.New("repo.committer cannot hold <, > or a line break")
	}
	if cfg.SigningKeyFile != "" {
		id.key = &signature.KeyFile{Path: cfg.SigningKeyFile, Passphrase: cfg.SigningKeyPassphrase}
	}
	_, err := id.signer()
	return id, err
}

// signer returns nil if commits are not signed.
func (id identity) signer() (signature.Sign, error) {
	if id.key == nil {
		return nil, nil
	}
	return id.key.Load()
}

func isDefault(committer object.Signature) bool {
	return committer.Name == ourName && committer.Email == ourEmail
}

// seal marks a commit as ours when its committer may also be a person. Amending
// copies the header, but it then no longer fits. It guards against mix-ups, not forgery.
func seal(c *object.Commit) object.ExtraHeader {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %d %q", c.TreeHash, c.ParentHashes, c.Committer.Email, c.Committer.When.Unix(), c.Message))
	return object.ExtraHeader{Key: sealHeader, Value: fmt.Sprintf("%x", sum[:12])}
}

func isOurs(c *object.Commit) bool {
	return isDefault(c.Committer) || len(c.ExtraHeaders) > 0 && slices.Contains(c.ExtraHeaders, seal(c))
}

// finish seals, signs and encodes one of our commits.
func finish(c *object.Commit, sign signature.Sign) ([]byte, error) {
	if !isDefault(c.Committer) {
		c.ExtraHeaders = []object.ExtraHeader{seal(c)}
	}
	payload, err := encoded(c.Encode)
	if err != nil || sign == nil {
		return payload, err
	}
	if c.PGPSignature, err = sign(payload); err != nil {
		return nil, fmt.Errorf("signing with repo.signingKeyFile: %w", err)
	}
	return encoded(c.Encode)
}

func encoded(encode func(plumbing.EncodedObject) error) ([]byte, error) {
	var buffer plumbing.MemoryObject
	if err := encode(&buffer); err != nil {
		return nil, err
	}
	reader, err := buffer.Reader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// withSignature decodes all of a commit.
func withSignature(data []byte) (*object.Commit, error) {
	var encoded plumbing.MemoryObject
	encoded.SetType(plumbing.CommitObject)
	_, _ = encoded.Write(data) // to memory
	commit := new(object.Commit)
	return commit, commit.Decode(&encoded)
}

// Verify returns an error unless a key in Config.TrustedKeysFile has signed the commit.
func (m *Mirror) Verify(commit string) error {
	id, err := parseID(commit)
	if err != nil {
		return err
	}
	trusted, err := signature.ReadTrusted(m.trustedKeysFile)
	if err != nil {
		return err
	}
	data, err := healing(m, func() ([]byte, error) { return m.object(plumbing.CommitObject, id, maxCommitBytes) })
	if err != nil {
		return err
	}
	found, err := withSignature(data)
	if err != nil {
		return fmt.Errorf("commit %s: %w", id, err)
	}
	payload, err := encoded(found.EncodeWithoutSignature)
	if err != nil {
		return err
	}
	if err := trusted.Check(payload, found.PGPSignature); err != nil {
		return fmt.Errorf("commit %.7s %w. Review it, then push a commit signed by a key in repo.trustedKeysFile", commit, err)
	}
	return nil
}
