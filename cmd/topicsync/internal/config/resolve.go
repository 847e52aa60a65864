package config

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// resolve checks what no single value shows, and fills in the defaults that depend on others.
func (r *reader) resolve(c *Config) {
	r.resolveLayout(c)
	r.resolveForge(c, r.resolveRepo(&c.Repo))
	r.resolveSigning(c.Repo)
	r.checkBranches(c.Repo)
	r.resolveListen(c)
	r.resolveService(c)
	r.resolveWebhook(c)
	r.resolveCacheDir(c)
	var err error
	if c.Passes, err = reconcile.ParseSchedule(c.Schedule); err != nil {
		r.refuse("schedule", ": %v", err)
	}
	if c.Drift.MaxOpen == 0 {
		r.refuse("drift.maxOpen", " must be at least 1. For no drift pull requests, set onDrift: ignore")
	}
	if r.written("drift.groupFrom") && c.Drift.GroupFrom < 2 {
		r.refuse("drift.groupFrom", " must be at least 2. For no shared pull requests, give a large number")
	}
	for _, name := range c.ClusterNames() {
		r.resolveHolds(c, name)
		r.resolveEndpoints("clusters."+name, c.Clusters[name])
		r.checkLayout("clusters."+name, c.Clusters[name])
		if cluster := c.Clusters[name]; cluster.Broker == resource.Pulsar {
			r.resolvePulsar("clusters."+name+".pulsar", &cluster.Pulsar)
		} else {
			r.resolveKafka("clusters."+name+".kafka", &cluster.Kafka)
		}
	}
}

// resolveLayout settles which clusters there are, and where their definitions live.
func (r *reader) resolveLayout(c *Config) {
	c.Repo.Path = r.repositoryFolder("repo.path", c.Repo.Path)
	if len(c.Clusters) == 0 {
		r.refuse("clusters", " needs at least one cluster, such as: clusters: {prod: {kafka: {brokers: [localhost:9092]}}}")
	}
	byFoldedName := map[string]string{}
	for _, name := range c.ClusterNames() {
		key, cluster := "clusters."+name, c.Clusters[name]
		if !safeInRef(name) {
			r.refuse(key, ": a cluster's name is part of branch names. %s", safeInRefAdvice)
		} else if other, taken := byFoldedName[strings.ToLower(name)]; taken {
			r.refuse(key, " differs from %s only by case, which branch names cannot on every system. Rename one", other)
		}
		byFoldedName[strings.ToLower(name)] = name
		cluster.Broker = r.brokerOf(key)
		if cluster.Path = r.repositoryFolder(key+".path", cluster.Path); !r.written(key + ".path") {
			cluster.Path = c.Repo.Path
		}
		if r.written(key+".include") && len(cluster.Include) == 0 {
			r.refuse(key+".include", ` is empty, which could mean every name or none. List patterns, such as ["*"], or remove it`)
		}
	}
}

// repositoryFolder cleans a path in the repository. The root is "".
func (r *reader) repositoryFolder(key, written string) string {
	clean := path.Clean(strings.TrimLeft(strings.ReplaceAll(written, `\`, "/"), "/"))
	switch {
	case clean == ".":
		return ""
	case clean == ".." || strings.HasPrefix(clean, "../"):
		r.refuse(key, ": %q leaves the repository. Give a folder from its root, such as topics", written)
	}
	return clean
}

func (r *reader) checkLayout(key string, cluster *Cluster) {
	plain := strings.NewReplacer("{name}", "a", "{kind}", "a", "{team}", "a", "{cluster}", "a").Replace(cluster.Layout)
	if cluster.Layout != "" && (!strings.Contains(cluster.Layout, "{name}") || !layoutPattern.MatchString(plain)) {
		r.refuse(key+".layout", " must be a relative path that has {name} and ends in .yaml, such as {team}/{name}.yaml. It may also have {kind} and {cluster}")
	}
}

var layoutPattern = regexp.MustCompile(`^(\w[\w.-]*/)*\w[\w.-]*\.ya?ml$`)

var refPart = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,99}$`)

const safeInRefAdvice = "Use up to 100 letters, digits, hyphens, underscores and single dots, with no hyphen or dot first and no dot or .lock last"

func safeInRef(part string) bool {
	return refPart.MatchString(part) && !strings.Contains(part, "..") && !strings.HasSuffix(part, ".") && !strings.HasSuffix(part, ".lock")
}

func (r *reader) checkBranches(repo Repo) {
	for part := range strings.SplitSeq(repo.BranchPrefix, "/") {
		if !safeInRef(part) {
			r.refuse("repo.branchPrefix", ": %q cannot start a branch's name. %s", repo.BranchPrefix, safeInRefAdvice)
		}
	}
	switch {
	case repo.Branch == "":
	case plumbing.NewBranchReferenceName(repo.Branch).Validate() != nil:
		r.refuse("repo.branch", ": %q is not a branch's name. Write one such as main", repo.Branch)
	case strings.HasPrefix(repo.Branch+"/", repo.BranchPrefix+"/") || strings.HasPrefix(repo.BranchPrefix, repo.Branch+"/"):
		r.refuse("repo.branch", ": %q clashes with the branches that topicsync writes under %s/. Choose another repo.branchPrefix", repo.Branch, repo.BranchPrefix)
	}
}

func (r *reader) resolveListen(c *Config) {
	c.ListenIsDefault = !r.written("listen")
	if c.Listen == "" || strings.EqualFold(c.Listen, ListenOff) {
		c.Listen = ListenOff
		return
	}
	_, port, err := net.SplitHostPort(c.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		r.refuse("listen", ": %q is not an address. Write host:port, such as 127.0.0.1:8642, or off", c.Listen)
	}
}

// resolveCacheDir gives each repository a folder of its own, so that unrelated
// controllers share no lock and no name in the lease.
func (r *reader) resolveCacheDir(c *Config) {
	if c.CacheDir != "" {
		return
	}
	base, err := os.UserCacheDir()
	if err != nil {
		r.refuse("cacheDir", " is needed, since this user has no cache folder (%v). Set it to a writable folder", err)
		return
	}
	sum := sha256.Sum256([]byte(c.Repo.URL + "\n" + c.Repo.Branch + "\n" + c.Repo.BranchPrefix))
	c.CacheDir = filepath.Join(base, "topicsync", fmt.Sprintf("%x", sum[:6]))
}

func (r *reader) resolveKafka(key string, kafka *Kafka) {
	r.readProperties(key, kafka)
	if len(kafka.Brokers) == 0 && !r.refused[key+".propertiesFile"] {
		r.refuse(key+".brokers", " is missing. List at least one broker, such as [localhost:9092]")
	}
	for i, written := range kafka.Brokers {
		address, ok := brokerAddress(written)
		if !ok {
			// What comes before an @ would be credentials.
			r.refuse(key+".brokers", ": %q is not a broker's address. Write host:port, such as kafka-1:9092", written[strings.LastIndex(written, "@")+1:])
		}
		kafka.Brokers[i] = address
	}
	r.resolveRoll(key+".roll", &kafka.Roll)
	r.resolveSignIn(key, kafka)
	if kafka.Timeout == 0 {
		r.refuse(key+".timeout", " must be above zero, such as 30s")
	}
}

var hostName = regexp.MustCompile(`^[\w.:%-]+$`)

// brokerAddress also takes what Kafka's own tools print, PLAINTEXT://host:port, and a bare host.
func brokerAddress(written string) (string, bool) {
	if scheme, rest, has := strings.Cut(written, "://"); has && strings.EqualFold(scheme, "plaintext") {
		written = rest
	}
	if !strings.Contains(written, ":") || strings.HasSuffix(written, "]") {
		written += ":9092"
	}
	host, port, err := net.SplitHostPort(written)
	number, portErr := strconv.ParseUint(port, 10, 16)
	return written, err == nil && portErr == nil && number > 0 && hostName.MatchString(host)
}
