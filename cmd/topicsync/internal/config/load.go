package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/cmd/topicsync/internal/textfile"
	"topicsync/gitsource/manifest/yamltree"
	"topicsync/reconcile/resource"
)

// DefaultName is the file's usual name.
const DefaultName = "topicsync.yaml"

const (
	fileVariable = "TOPICSYNC_CONFIG"
	systemFile   = "/etc/topicsync/" + DefaultName
	largestFile  = 4 << 20
)

// ErrNotFound says that no configuration was named, and none is in the usual places.
var ErrNotFound = errors.New("no configuration found in $" + fileVariable + ", ./" + DefaultName + " or " + systemFile +
	". Name one with --config, or write one with: topicsync init")

// Find returns the file to read: the one named, or else the first of the usual places.
func Find(named string) (string, error) {
	if file := cmp.Or(named, os.Getenv(fileVariable)); file != "" {
		return file, nil
	}
	for _, file := range []string{DefaultName, "topicsync.yml", systemFile} {
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			return file, nil
		}
	}
	return "", ErrNotFound
}

// Load reads and checks a file, and reports all that is wrong with it at once.
// The Config is nil if any problem is an error. Secrets are added to secrets as they are read.
func Load(file string, secrets *redact.Secrets) (*Config, []resource.Problem) {
	r := newReader(file, secrets)
	return r.load(r.resolve)
}

// LoadOffline is Load for work that connects to nothing. Only the clusters' names
// and the paths can be relied on, and no variable or file that holds a secret is needed.
func LoadOffline(file string, secrets *redact.Secrets) (*Config, []resource.Problem) {
	r := newReader(file, secrets)
	r.offline = true
	return r.load(func(c *Config) {
		r.resolveLayout(c)
		// A local repository may be the checkout to read. Any other URL becomes a path that is not there.
		c.Repo.URL = r.absolute(c.Repo.URL)
	})
}

// ClusterNames returns the clusters' names in order.
func (c *Config) ClusterNames() []string { return slices.Sorted(maps.Keys(c.Clusters)) }

// reader holds what is known while one file is read. Keys are dotted, as in "repo.url".
type reader struct {
	file    string
	folder  string
	offline bool
	secrets *redact.Secrets

	lines map[string]int
	// refused holds the keys with an error, so that one mistake gets one message.
	refused map[string]bool
	// misspelt holds the keys that an unknown key seems to mean, which need not be called missing too.
	misspelt map[string]bool
	problems []resource.Problem
}

func newReader(file string, secrets *redact.Secrets) *reader {
	folder, _ := filepath.Abs(filepath.Dir(file)) // it fails only with no working folder, and then so does reading the file
	return &reader{file: file, folder: folder, secrets: secrets, lines: map[string]int{}, refused: map[string]bool{}, misspelt: map[string]bool{}}
}

func (r *reader) load(resolve func(*Config)) (*Config, []resource.Problem) {
	c := &Config{File: r.file, secrets: r.secrets}
	if root := r.parse(); root != nil {
		r.setDefaults(reflect.ValueOf(c).Elem())
		r.decode("", root, reflect.ValueOf(c).Elem(), "")
		resolve(c)
	}
	slices.SortStableFunc(r.problems, func(a, b resource.Problem) int { return cmp.Compare(a.Line, b.Line) })
	for i := range r.problems {
		r.problems[i].Message = r.secrets.Hide(r.problems[i].Message)
		if r.problems[i].Severity == resource.Error {
			c = nil
		}
	}
	return c, r.problems
}

func readText(file string) (string, error) { return textfile.Read(file, largestFile) }

// parse returns the file's one document, or nil after reporting why not.
func (r *reader) parse() *yamltree.Node {
	text, err := readText(r.file)
	if err != nil {
		r.report(resource.Error, 0, "cannot read the configuration: %v. Check --config, or write one with: topicsync init", textfile.WithoutPath(err))
		return nil
	}
	switch roots, failure := yamltree.Read(shieldVariables(text)); {
	case failure != nil:
		r.report(resource.Error, failure.Line, "%s", failure.Message)
	case len(roots) == 0:
		r.report(resource.Error, 0, "the configuration is empty. It needs repo.url and one cluster")
	case len(roots) > 1:
		r.report(resource.Error, roots[1].Line, "the configuration has a second YAML document. Remove the --- between them")
	default:
		return roots[0]
	}
	return nil
}
