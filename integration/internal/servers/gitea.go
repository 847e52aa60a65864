package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// The variables that name a Gitea which already runs. The tokens belong to two
// different users, and have every scope. Only Gitea.RepositoryDir needs the folder.
const (
	EnvGiteaURL           = "TOPICSYNC_TEST_GITEA_URL"
	EnvGiteaBotToken      = "TOPICSYNC_TEST_GITEA_BOT_TOKEN"
	EnvGiteaReviewerToken = "TOPICSYNC_TEST_GITEA_REVIEWER_TOKEN"
	EnvGiteaRepositories  = "TOPICSYNC_TEST_GITEA_REPOSITORIES"
)

const (
	giteaVersion = "1.25.5"
	giteaAdvice  = "Install Gitea (brew install gitea, or its binary from about.gitea.com), " +
		"or install micromamba and the tests will fetch Gitea from conda-forge."
)

// The first line lets this throwaway server start where CI runs as root.
const giteaConfig = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = %[1]s
HTTP_PORT = %[2]s
ROOT_URL = http://%[1]s:%[2]s/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 2s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 300000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[git]
VERBOSE_PUSH = false
[git.config]
core.hooksPath = %[3]s
core.fsync = none
receive.autogc = false
maintenance.auto = false
[repository]
DISABLED_REPO_UNITS = repo.wiki,repo.projects,repo.packages,repo.actions
[queue]
TYPE = channel
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = warn
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`

// Gitea is a Gitea server with two users.
type Gitea struct {
	URL      string // without a trailing slash
	Bot      User   // for topicsync
	Reviewer User   // for the person; owns the repositories

	dir          string
	repositories string
	daemon       *daemon // nil for a server that was already running
}

// A User is a Gitea account. Its token also serves as its Git password.
type User struct {
	Name  string
	Token string
}

// GiteaFromEnv returns the server that EnvGiteaURL names, or nil if it is unset.
func GiteaFromEnv(ctx context.Context) (*Gitea, error) {
	g := &Gitea{URL: strings.TrimSuffix(os.Getenv(EnvGiteaURL), "/"), repositories: os.Getenv(EnvGiteaRepositories)}
	if g.URL == "" {
		return nil, nil
	}
	var err error
	if g.Bot, err = g.userFromEnv(ctx, EnvGiteaBotToken); err != nil {
		return nil, err
	}
	if g.Reviewer, err = g.userFromEnv(ctx, EnvGiteaReviewerToken); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Gitea) userFromEnv(ctx context.Context, variable string) (User, error) {
	token := os.Getenv(variable)
	if token == "" {
		return User{}, fmt.Errorf("%s is set, so %s must be too", EnvGiteaURL, variable)
	}
	var account struct{ Login string }
	if err := g.API(ctx, User{Token: token}, http.MethodGet, "/user", nil, &account); err != nil {
		return User{}, fmt.Errorf("checking %s: %w", variable, err)
	}
	return User{Name: account.Login, Token: token}, nil
}

// StartGitea starts a new server, with no repositories, and waits until it serves.
func StartGitea(ctx context.Context) (*Gitea, error) {
	program, err := findGitea(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "topicsync-gitea-")
	if err != nil {
		return nil, err
	}
	g := &Gitea{dir: dir, repositories: filepath.Join(dir, "data", "gitea-repositories")}
	if err := g.boot(ctx, program); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func findGitea(ctx context.Context) (string, error) {
	if program, err := exec.LookPath("gitea"); err == nil {
		return program, nil
	}
	dir, err := fetchFromConda(ctx, "gitea", giteaVersion, giteaAdvice)
	return filepath.Join(dir, "bin", "gitea"), err
}

func (g *Gitea) boot(ctx context.Context, program string) error {
	if err := g.configure(); err != nil {
		return err
	}
	if _, err := output(g.command(ctx, program, "migrate")); err != nil {
		return err
	}
	var err error
	if g.Bot, err = g.addUser(ctx, program, "bot"); err != nil {
		return err
	}
	if g.Reviewer, err = g.addUser(ctx, program, "reviewer"); err != nil {
		return err
	}
	g.daemon = &daemon{
		name:    "Gitea",
		log:     filepath.Join(g.dir, "server.log"),
		command: func() *exec.Cmd { return g.command(context.Background(), program, "web") },
		ready: func(ctx context.Context) bool {
			return g.API(ctx, g.Bot, http.MethodGet, "/user", nil, nil) == nil
		},
	}
	return g.Start(ctx)
}

func (g *Gitea) configure() error {
	address, err := FreeAddress()
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	g.URL = "http://" + address
	return errors.Join(g.writeHooks(), writeFile(g.configFile(), fmt.Sprintf(giteaConfig, host, port, g.hooksDir())))
}

func (g *Gitea) configFile() string { return filepath.Join(g.dir, "custom", "conf", "app.ini") }

// command names the folders in flags, which win over those built into a packaged Gitea.
func (g *Gitea) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, append([]string{"--work-path", g.dir, "--config", g.configFile()}, args...)...)
	cmd.Dir = g.dir
	cmd.Env = append(os.Environ(), "HOME="+g.dir, "GITEA_WORK_DIR="+g.dir, "GITEA_CUSTOM="+filepath.Join(g.dir, "custom"))
	// Git's hooks start Gitea again; less collecting saves a third of each start.
	cmd.Env = append(cmd.Env, "GOGC=400")
	return cmd
}

func (g *Gitea) addUser(ctx context.Context, program, name string) (User, error) {
	_, err := output(g.command(ctx, program, "admin", "user", "create", "--username", name,
		"--email", name+"@example.com", "--random-password", "--must-change-password=false"))
	if err != nil {
		return User{}, err
	}
	out, err := output(g.command(ctx, program, "admin", "user", "generate-access-token",
		"--username", name, "--token-name", "test", "--scopes", "all", "--raw"))
	if err != nil {
		return User{}, err
	}
	token := tokenLine.FindString(out)
	if token == "" {
		return User{}, errors.New("gitea printed no token for " + name)
	}
	return User{Name: name, Token: token}, nil
}

// Gitea's log lines can come before or after the token.
var tokenLine = regexp.MustCompile(`(?m)^[0-9a-f]{40}$`)

// Outlasts reports whether the server was already running, and so keeps what tests leave on it.
func (g *Gitea) Outlasts() bool { return g.daemon == nil }

var errNotOurs = errors.New("this Gitea was already running; use StartGitea for one to stop and start")

// Start starts a stopped server on its old port and data, and waits until it serves.
func (g *Gitea) Start(ctx context.Context) error {
	if g.daemon == nil {
		return errNotOurs
	}
	return g.daemon.start(ctx)
}

// Stop shuts the server down cleanly.
func (g *Gitea) Stop() error {
	if g.daemon == nil {
		return errNotOurs
	}
	return g.daemon.stop()
}

// Restart is Stop, then Start.
func (g *Gitea) Restart(ctx context.Context) error {
	if err := g.Stop(); err != nil {
		return err
	}
	return g.Start(ctx)
}

// Env returns the NAME=value pairs from which GiteaFromEnv finds this server.
func (g *Gitea) Env() []string {
	return []string{
		EnvGiteaURL + "=" + g.URL, EnvGiteaRepositories + "=" + g.repositories,
		EnvGiteaBotToken + "=" + g.Bot.Token, EnvGiteaReviewerToken + "=" + g.Reviewer.Token,
	}
}

// RepositoryDir returns where the server keeps the repository owner/name.
func (g *Gitea) RepositoryDir(project string) (string, error) {
	const advice = "Set " + EnvGiteaRepositories + " to its [repository] ROOT, or unset " + EnvGiteaURL
	if g.repositories == "" {
		return "", fmt.Errorf("this test looks for lock files in Gitea's folder, which is unknown for the one at %s. %s", g.URL, advice)
	}
	dir := filepath.Join(g.repositories, strings.ToLower(project)+".git")
	if _, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("the Gitea at %s does not keep its repositories there: %w. %s", g.URL, err, advice)
	}
	return dir, nil
}

// Close kills the server and removes its data. It leaves alone a server that
// was already running.
func (g *Gitea) Close() error {
	if g.daemon != nil {
		g.daemon.kill()
	}
	return os.RemoveAll(g.dir)
}
