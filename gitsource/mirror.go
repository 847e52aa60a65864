package gitsource

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/semaphore"

	"topicsync/gitsource/internal/remote"
	"topicsync/gitsource/internal/store"
)

const (
	defaultPrefix   = "topicsync"
	defaultTimeout  = 30 * time.Second
	defaultMaxPacks = 200
	// maxPushes is how many pushes run at once. A fetch takes all their places.
	maxPushes = 8
)

// Config says which repository to mirror, and where.
type Config struct {
	// URL is an HTTP, SSH or scp-style address, or a local path.
	URL string
	// Branch holds the definitions. Empty means the remote's default branch.
	Branch string
	// BranchPrefix is the folder of the branches that may be pushed. The default is "topicsync".
	BranchPrefix string
	// CacheDir may be shared with other processes.
	CacheDir string
	// Shallow leaves history on the server until Deepen asks for it.
	Shallow bool

	// Username may be empty when the password is a token.
	Username string
	// Password returns the token or password for HTTP. It is called at each use; nil means none.
	Password func() (string, error)
	// Without SSHKeyFile the SSH agent and ssh_config are asked, and without KnownHostsFile the user's and the system's files.
	SSHKeyFile, KnownHostsFile string
	SSHKeyPassphrase           func() (string, error)
	// CAFile holds authorities to trust beside the system's.
	CAFile string

	// CommitterName and CommitterEmail are whom commits are by. The default is topicsync <topicsync@localhost>.
	CommitterName, CommitterEmail string
	// SigningKeyFile holds an SSH or OpenPGP private key. Without it, commits are not signed.
	SigningKeyFile       string
	SigningKeyPassphrase func() (string, error)
	// TrustedKeysFile holds the public keys that Verify accepts. It is read at each use.
	TrustedKeysFile string

	// Timeout is how long the server may stay silent in a network operation. The
	// default is 30 seconds. One that keeps sending gets 30 times as long.
	Timeout time.Duration
	Log     *slog.Logger
}

// Mirror is a local copy of the tracked branch and of our own branches. It is
// safe for concurrent use.
type Mirror struct {
	remote  *remote.Remote
	branch  string
	prefix  string // with its trailing slash
	shallow bool
	log     *slog.Logger

	identity        identity
	trustedKeysFile string

	// maxPacks is where the packs that fetches and pushes have piled up are merged.
	maxPacks int
	// network keeps a fetch from overwriting the result of a later push.
	network *semaphore.Weighted
	// exploring is held by Deepen and Resolve, whose long downloads must hold up no fetch or push.
	exploring *semaphore.Weighted
	// generation rises when the store is wiped, and when it is filled again.
	generation atomic.Int64
	// life ends at Close. It bounds the repairs that reads start.
	life context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	store *store.Store
	refs  Refs
	// unsaved says that the disk is behind refs or the store.
	unsaved bool
	// damaged says that the store was wiped and has not been filled again.
	damaged bool
	// unmerged is the number of packs when a merge last failed.
	unmerged int
	// absent holds the commits that the remote could not give, since the refs last changed.
	absent map[plumbing.Hash]bool
	// listed holds all the refs of the last fetch, if the server may give only their tips.
	listed map[string]plumbing.Hash
	habits uint32

	lately   lately
	decoded  recentCommits
	compared recentTrees
	drafts   drafts
	listings listings
}

// Open claims a place in the cache. It does not use the network.
func Open(cfg Config) (*Mirror, error) {
	prefix := cmp.Or(strings.TrimSuffix(cfg.BranchPrefix, "/"), defaultPrefix) + "/"
	branch := strings.TrimPrefix(cfg.Branch, branchRefs)
	switch {
	case !validBranch(prefix + "state"):
		return nil, fmt.Errorf("repo.branchPrefix %q cannot start a branch's name", cfg.BranchPrefix)
	case strings.HasPrefix(branch+"/", prefix):
		return nil, fmt.Errorf("repo.branch %q is under %s, where topicsync writes. Change repo.branchPrefix", branch, prefix)
	case cfg.CacheDir == "":
		return nil, errors.New("cacheDir is not set")
	}
	us, err := newIdentity(cfg)
	if err != nil {
		return nil, err
	}
	origin, err := remote.New(remote.Config{
		URL: cfg.URL, Username: cfg.Username, Password: cfg.Password, CAFile: cfg.CAFile,
		SSHKeyFile: cfg.SSHKeyFile, KnownHostsFile: cfg.KnownHostsFile, SSHKeyPassphrase: cfg.SSHKeyPassphrase,
		Timeout: cmp.Or(cfg.Timeout, defaultTimeout),
	})
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", origin, branch, prefix))
	objects, err := store.Open(filepath.Join(cfg.CacheDir, "git", fmt.Sprintf("%x", key[:8])), cfg.Shallow)
	if err != nil {
		return nil, err
	}
	m := &Mirror{
		remote: origin, branch: branch, prefix: prefix, shallow: cfg.Shallow, store: objects, maxPacks: defaultMaxPacks,
		identity: us, trustedKeysFile: cfg.TrustedKeysFile,
		log:       cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)),
		network:   semaphore.NewWeighted(maxPushes),
		exploring: semaphore.NewWeighted(1),
		absent:    map[plumbing.Hash]bool{},
	}
	m.life, m.end = context.WithCancel(context.Background())
	saved, err := objects.Load()
	if err != nil {
		m.wipe(err)
	}
	m.refs, m.habits = Refs{Tracked: saved.Tracked, Tips: saved.Tips}, saved.Habits
	origin.Recall(saved.Habits)
	return m, nil
}

// Close frees the mirror's place in the cache for another process.
func (m *Mirror) Close() error {
	m.end()
	m.remote.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.damaged = true // so that a late read fails, and does not find things absent
	m.generation.Add(1)
	return m.store.Close()
}

// Cached returns the refs as last fetched or pushed, by this process or an earlier one.
func (m *Mirror) Cached() (Refs, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refs.Tracked == "" {
		return Refs{}, fmt.Errorf("the cache holds no copy of %s", m.remote)
	}
	return m.refs.clone(), nil
}

func (r Refs) clone() Refs {
	return Refs{Tracked: r.Tracked, Tips: maps.Clone(r.Tips), Queued: maps.Clone(r.Queued)}
}

// setRefs touches the disk only if something has changed. The caller holds mu.
func (m *Mirror) setRefs(refs Refs) error {
	moved := refs.Tracked != m.refs.Tracked || !maps.Equal(refs.Tips, m.refs.Tips)
	if m.refs = refs; moved {
		m.absent = map[plumbing.Hash]bool{}
	} else if !m.unsaved && m.habits == m.remote.Habits() {
		return nil
	}
	m.habits = m.remote.Habits()
	err := m.store.Save(m.saved())
	m.unsaved = err != nil
	return err
}

func (m *Mirror) saved() store.Refs {
	return store.Refs{Tracked: m.refs.Tracked, Tips: m.refs.Tips, Habits: m.habits}
}

func validBranch(name string) bool { return plumbing.NewBranchReferenceName(name).Validate() == nil }
