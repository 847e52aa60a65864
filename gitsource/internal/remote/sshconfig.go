package remote

import (
	"cmp"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	systemSSHConfig = "/etc/ssh/ssh_config"
	maxIncludeDepth = 16 // OpenSSH's own limit
)

// sshConfig is what ssh_config says of one host. go-git's reader drops a whole
// file that has a Match in it.
type sshConfig struct {
	alias string
	local user.User
	// values maps each keyword, in lower case, to its first value.
	values        map[string]string
	identityFiles []string
	// "Match final" asks for a second reading.
	wantsFinal, final bool
}

// readSSHConfig takes the user and the port that are settled already, if any.
func readSSHConfig(alias, login, port string) *sshConfig {
	c := &sshConfig{alias: alias, local: localUser(), values: map[string]string{"user": login, "port": port}}
	readAll := func() {
		for _, file := range []string{filepath.Join(c.local.HomeDir, ".ssh", "config"), systemSSHConfig} {
			c.read(file, filepath.Dir(file), 0)
		}
	}
	if readAll(); c.wantsFinal {
		c.final, c.values["hostname"] = true, c.host()
		readAll()
	}
	return c
}

// localUser has the account's own folder as its home, unless $HOME has an ssh_config.
func localUser() (local user.User) {
	if current, err := user.Current(); err == nil {
		local = *current
	}
	if home, err := os.UserHomeDir(); err == nil {
		if _, err := os.Stat(filepath.Join(home, ".ssh", "config")); err == nil || local.HomeDir == "" {
			local.HomeDir = home
		}
	}
	return local
}

func (c *sshConfig) host() string {
	return strings.ReplaceAll(cmp.Or(c.values["hostname"], "%h"), "%h", c.alias)
}

func (c *sshConfig) user() string { return cmp.Or(c.values["user"], "git") }
func (c *sshConfig) port() string { return cmp.Or(c.values["port"], "22") }

// keyFiles returns the paths that IdentityFile names.
func (c *sshConfig) keyFiles() (paths []string) {
	tokens := strings.NewReplacer("%%", "%", "%d", c.local.HomeDir, "%u", c.local.Username, "%i", c.local.Uid,
		"%h", c.host(), "%n", c.alias, "%p", c.port(), "%r", c.user())
	for _, file := range c.identityFiles {
		paths = append(paths, os.ExpandEnv(tokens.Replace(c.fromHome(file))))
	}
	return paths
}

func (c *sshConfig) fromHome(file string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(c.local.HomeDir, rest)
	}
	return file
}

// read passes over a file that it cannot open. Includes are relative to dir.
func (c *sshConfig) read(file, dir string, depth int) {
	text, _ := os.ReadFile(file)
	applies := true
	for line := range strings.Lines(string(text)) {
		switch keyword, args := splitSetting(line); {
		case len(args) == 0:
		case keyword == "host" && c.final:
			applies = fits(c.host(), args)
		case keyword == "host":
			applies = fits(c.alias, args)
		case keyword == "match":
			applies = c.matches(args)
		case !applies:
		case keyword == "include" && depth < maxIncludeDepth:
			c.include(args, dir, depth+1)
		case keyword == "identityfile" && !slices.Contains(c.identityFiles, args[0]):
			c.identityFiles = append(c.identityFiles, args[0])
		case c.values[keyword] == "":
			c.values[keyword] = args[0]
		}
	}
}

func (c *sshConfig) include(patterns []string, dir string, depth int) {
	for _, pattern := range patterns {
		if pattern = c.fromHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			c.read(file, dir, depth)
		}
	}
}

// matches never holds for a condition that it cannot tell, such as exec, which would run a command.
func (c *sshConfig) matches(conditions []string) bool {
	subjects := map[string]string{"host": c.host(), "originalhost": c.alias, "user": c.user(), "localuser": c.local.Username}
	all := true
	for i := 0; i < len(conditions); i++ {
		name, negated := strings.CutPrefix(strings.ToLower(conditions[i]), "!")
		holds := true
		switch subject, known := subjects[name]; {
		case name == "all":
		case name == "final", name == "canonical":
			holds, c.wantsFinal = c.final, c.wantsFinal || name == "final"
		case known && i+1 < len(conditions):
			i++
			holds = fits(subject, strings.Split(conditions[i], ","))
		default:
			return false
		}
		all = all && holds != negated
	}
	return all
}

// fits says whether a name matches one of the patterns, and none of those after a "!".
func fits(name string, patterns []string) (found bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(strings.ToLower(pattern), "!")
		if matched, _ := path.Match(strings.ReplaceAll(pattern, "[", `\[`), strings.ToLower(name)); matched && negated {
			return false
		} else if matched {
			found = true
		}
	}
	return found
}

var (
	sshSetting  = regexp.MustCompile(`^\s*(\w+)[\s=]+(.*)`)
	sshArgument = regexp.MustCompile(`"([^"]*)"|'([^']*)'|#.*|(\S+)`)
)

func splitSetting(line string) (keyword string, args []string) {
	parts := sshSetting.FindStringSubmatch(line)
	if parts == nil {
		return "", nil
	}
	for _, forms := range sshArgument.FindAllStringSubmatch(parts[2], -1) {
		if arg := cmp.Or(forms[1:]...); arg != "" {
			args = append(args, arg)
		}
	}
	return strings.ToLower(parts[1]), args
}
