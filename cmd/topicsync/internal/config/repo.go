package config

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"strings"
)

// remote is what repo.url says about where the repository is.
type remote struct {
	// scheme is https, http, ssh or file; it is empty if the URL was refused.
	scheme string
	// host has the port only where the forge would share it.
	host string
	path string
}

// A single letter before the colon is a Windows drive, not a host.
var scpLike = regexp.MustCompile(`^(?:[^@/\\:]+@)?([^@/\\:]{2,}):(.+)$`)

func (r *reader) resolveRepo(repo *Repo) remote {
	repo.Branch = strings.TrimPrefix(repo.Branch, "refs/heads/")
	repo.BranchPrefix = strings.TrimSuffix(repo.BranchPrefix, "/")
	r.atMostOne("repo.token", "repo.tokenFile", "repo.password", "repo.passwordFile")
	r.atMostOne("repo.sshKeyPassphrase", "repo.sshKeyPassphraseFile")
	if repo.Timeout == 0 {
		r.refuse("repo.timeout", " must be above zero, such as 30s")
	}
	at := r.resolveURL(repo)
	switch at.scheme {
	case "ssh":
		r.warnUnused("with an SSH repo.url", "repo.username")
	case "http", "https":
		r.warnUnused("with an HTTP repo.url", "repo.sshKeyFile", "repo.knownHostsFile", "repo.sshKeyPassphrase", "repo.sshKeyPassphraseFile")
	}
	return at
}

// resolveURL never shows the URL in a message, since it may hold a secret.
func (r *reader) resolveURL(repo *Repo) remote {
	if repo.URL == "" {
		r.refuse("repo.url", " is missing. Give the repository's https or ssh URL, or a local path")
		return remote{}
	}
	if !strings.Contains(repo.URL, "://") {
		if parts := scpLike.FindStringSubmatch(repo.URL); parts != nil && !strings.Contains(parts[2], "@") {
			return remote{scheme: "ssh", host: strings.ToLower(parts[1]), path: parts[2]}
		} else if parts != nil {
			r.refuse("repo.url", " seems to have credentials but no scheme. Start it with https://, and give the secret as repo.token")
			return remote{}
		}
		repo.URL = r.absolute(repo.URL)
		return remote{scheme: "file"}
	}
	u, err := url.Parse(repo.URL)
	switch {
	case err != nil || u.Scheme != "file" && (u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@")):
		r.refuse("repo.url", " is not a repository's URL. Write one such as https://git.example.com/acme/topics.git, and give any secret as repo.token")
	case u.Scheme == "file":
		return remote{scheme: "file"}
	case u.Scheme == "ssh":
		if _, has := u.User.Password(); has {
			r.refuse("repo.url", " has a password, and SSH signs in by key here. Remove it, and set repo.sshKeyFile")
		}
		return remote{scheme: "ssh", host: strings.ToLower(u.Hostname()), path: u.Path}
	case u.Scheme == "http" || u.Scheme == "https":
		r.takeCredentials(repo, u)
		r.warnPlainHTTP("repo.url", u)
		return remote{scheme: u.Scheme, host: strings.ToLower(u.Host), path: u.Path}
	default:
		r.refuse("repo.url", " uses %s://, which topicsync does not. Use https, ssh, http or a local path", u.Scheme)
	}
	return remote{}
}

// takeCredentials moves them out of the URL, which is then safe to log.
func (r *reader) takeCredentials(repo *Repo, u *url.URL) {
	if u.User == nil {
		return
	}
	user := u.User.Username()
	password, _ := u.User.Password()
	configured := cmp.Or(repo.Token, repo.TokenFile, repo.Password, repo.PasswordFile) != ""
	if password == "x-oauth-basic" || password == "" && !configured {
		// The token stands in the user's place.
		user, password = "", user
	}
	r.secrets.Add(password)
	repo.Username = cmp.Or(repo.Username, user)
	if !configured {
		repo.Password = password
	}
	u.User = nil
	repo.URL = u.String()
}

func (r *reader) warnPlainHTTP(key string, u *url.URL) {
	if u.Scheme == "http" && !IsLoopback(u.Hostname()) {
		r.warn(key, " uses http, so anyone on the network can read the token and change what is applied. Use https")
	}
}

// IsLoopback reports whether a host is this machine, without asking DNS.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (r *reader) atMostOne(keys ...string) {
	first := ""
	for _, key := range keys {
		if r.written(key) && first != "" {
			r.refuse(key, " and %s are both set. Keep one", first)
		} else if r.written(key) {
			first = key
		}
	}
}

func (r *reader) warnUnused(when string, keys ...string) {
	for _, key := range keys {
		if r.written(key) {
			r.warn(key, " has no effect %s. Remove it", when)
		}
	}
}
