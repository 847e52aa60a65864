package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/gitsource/manifest"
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
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		folder = filepath.Dir(file)
	}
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

// parse returns the file's one document, or nil after reporting why not.
func (r *reader) parse() *yaml.Node {
	text, err := readText(r.file)
	if err != nil {
		r.report(resource.Error, 0, "cannot read the configuration: %v. Check --config, or write one with: topicsync init", withoutPath(err))
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(shieldVariables(text))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root == nil {
				r.report(resource.Error, 0, "the configuration is empty. It needs repo.url and one cluster")
			}
			return root
		case err != nil:
			r.reportSyntax(err, text)
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			r.report(resource.Error, document.Content[0].Line, "the configuration has a second YAML document. Remove the --- between them")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func (r *reader) reportSyntax(err error, text string) {
	line, message := 0, err.Error()
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, message = syntax.Mark.Line, syntax.Message
	}
	if at, cause := syntaxCause(text, line); cause != "" {
		r.report(resource.Error, at, "%s", cause)
		return
	}
	// The parser quotes the anchor's name, which may be a secret that starts with a star.
	if strings.Contains(message, "unknown anchor") {
		message = "a value starts with * but names no anchor"
	}
	r.report(resource.Error, line, "this is not valid YAML: %s. Indent with spaces, and put quotes around values that start with @, * or another sign", message)
}

// readText reads a file however it was saved. It may be a pipe.
func readText(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, largestFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > largestFile {
		return "", fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	text, err := manifest.DecodeText(data)
	return string(text), err
}

func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

func (r *reader) report(severity resource.Severity, line int, format string, args ...any) {
	r.problems = append(r.problems, resource.Problem{Severity: severity, File: r.file, Line: line, Message: fmt.Sprintf(format, args...)})
}

// refuse reports an error that reads on from the key's name, unless the key or one above it has one.
func (r *reader) refuse(key, format string, args ...any) {
	for above := key; ; above = parent(above) {
		if r.refused[above] || r.misspelt[above] && !r.written(above) {
			return
		}
		if above == "" {
			break
		}
	}
	r.refused[key] = true
	r.report(resource.Error, r.line(key), "%s%s", cmp.Or(key, "the configuration"), fmt.Sprintf(format, args...))
}

func (r *reader) warn(key, format string, args ...any) {
	r.report(resource.Warning, r.line(key), "%s%s", key, fmt.Sprintf(format, args...))
}

// line is where a key is written or, if it is not, the nearest key above it.
func (r *reader) line(key string) int {
	for key != "" && !r.written(key) {
		key = parent(key)
	}
	return max(r.lines[key], 1)
}

func (r *reader) written(key string) bool { return r.lines[key] > 0 }

func parent(key string) string { return key[:max(strings.LastIndex(key, "."), 0)] }

func child(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }
