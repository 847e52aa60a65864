// Package properties reads how to connect to Kafka from the client.properties
// file that Kafka's own tools take. Keys for producers and consumers are skipped.
package properties

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"topicsync/provider/kafka"
	"topicsync/reconcile/resource"
)

// Client is what a file says. Its secrets are read from the file again at each use.
type Client struct {
	Brokers []string
	TLS     *kafka.TLS
	SASL    kafka.SASL
}

// Source is a file, and how to read it.
type Source struct {
	File string
	Read func(file string) (string, error)
	// Hide is told each secret.
	Hide func(secret string)
	// SkipTLS and SkipSASL leave out a part that is configured elsewhere.
	SkipTLS, SkipSASL bool
}

const (
	jaasKey = "sasl.jaas.config"
	// option starts the key under which an option of the login module is kept.
	option = jaasKey + " option "
)

var (
	secretKey = regexp.MustCompile(`(?i)password$|secret$|^ssl\.keystore\.key$`)
	// placeholder is filled in by one of Kafka's config providers.
	placeholder    = regexp.MustCompile(`\$\{\w+:[^}]*\}`)
	listenerPrefix = regexp.MustCompile(`^\w+://`)
)

// file is one reading of a Source.
type file struct {
	Source
	entries  map[string]entry
	used     map[string]bool
	problems []resource.Problem
}

// Load reports all that is wrong at once. No message quotes a secret.
func (s Source) Load() (Client, []resource.Problem) {
	f, err := s.open()
	if err != nil {
		return Client{}, []resource.Problem{{Severity: resource.Error, File: s.File, Message: err.Error()}}
	}
	var client Client
	for _, address := range words(f.get("bootstrap.servers")) {
		client.Brokers = append(client.Brokers, listenerPrefix.ReplaceAllString(address, ""))
	}
	protocol := strings.ToUpper(f.get("security.protocol"))
	if !slices.Contains([]string{"", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}, protocol) {
		f.refuse("security.protocol", "must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
		return client, f.problems
	}
	if f.usesPart("ssl.", s.SkipTLS, strings.HasSuffix(protocol, "SSL")) {
		client.TLS = f.tls()
	}
	if f.usesPart("sasl.", s.SkipSASL, strings.HasPrefix(protocol, "SASL")) {
		client.SASL = f.sasl()
	}
	f.warnUnused()
	return client, f.problems
}

func (s Source) open() (*file, error) {
	text, err := s.Read(s.File)
	if err != nil {
		return nil, fmt.Errorf("cannot read kafka.propertiesFile: %w", err)
	}
	f := &file{Source: s, entries: parse(text), used: map[string]bool{}}
	login := f.entries[jaasKey]
	options, _ := parseJAAS(login.value)
	for name, value := range options {
		f.entries[option+name] = entry{value, login.line}
	}
	for key, e := range f.entries {
		if secretKey.MatchString(key) {
			s.Hide(e.value)
		}
	}
	return f, nil
}

// usesPart reports whether the keys with a prefix count. If they do not, it says why only once.
func (f *file) usesPart(prefix string, skipped, turnedOn bool) bool {
	if turnedOn && !skipped {
		return true
	}
	for _, key := range slices.Sorted(maps.Keys(f.entries)) {
		if strings.HasPrefix(key, prefix) {
			if !skipped {
				f.report(resource.Warning, key, "has no effect, since security.protocol does not turn it on")
			}
			f.used[key], skipped = true, true
		}
	}
	return false
}

func (f *file) warnUnused() {
	for _, key := range slices.Sorted(maps.Keys(f.entries)) {
		if !f.used[key] && (strings.HasPrefix(key, "ssl.") || strings.HasPrefix(key, "sasl.")) {
			f.report(resource.Warning, key, "is not supported, and is skipped")
		}
	}
}

func (f *file) report(severity resource.Severity, key, message string) {
	line := f.entries[key].line
	for _, near := range []string{jaasKey, "sasl.mechanism", "security.protocol"} {
		if line == 0 {
			line = f.entries[near].line
		}
	}
	f.problems = append(f.problems, resource.Problem{Severity: severity, File: f.File, Line: line, Message: key + " " + message})
}

func (f *file) refuse(key, message string) { f.report(resource.Error, key, message) }

// get returns a value, or "".
func (f *file) get(key string) string {
	value := f.entries[key].value
	if !f.used[key] && key != jaasKey && placeholder.MatchString(value) {
		f.refuse(key, "uses a config provider, which is not supported. Write the value, or set it in topicsync's configuration")
	}
	f.used[key] = true
	return value
}

// either returns the first of the keys that has a value, or else the last.
func (f *file) either(keys ...string) string {
	chosen := keys[len(keys)-1]
	for _, key := range slices.Backward(keys) {
		if f.get(key) != "" {
			chosen = key
		}
	}
	return chosen
}

// required returns key, after reporting if it has no value.
func (f *file) required(key string) string {
	if f.get(key) == "" {
		f.refuse(key, "is missing. Give it a value")
	}
	return key
}

// secret returns nil for a key with no value.
func (f *file) secret(key string) func() (string, error) {
	if f.get(key) == "" {
		return nil
	}
	source := f.Source
	return func() (string, error) {
		now, err := source.open()
		if err != nil {
			return "", err
		}
		if value := now.entries[key].value; value != "" {
			return value, nil
		}
		return "", fmt.Errorf("%s no longer sets %s", source.File, key)
	}
}

// path finds a relative one beside the file, or else, as Java does, in the working folder.
func (f *file) path(key string) string {
	written := f.get(key)
	if written == "" {
		return ""
	}
	places := []string{written}
	if !filepath.IsAbs(written) {
		places = []string{filepath.Join(filepath.Dir(f.File), written), written}
	}
	for _, place := range places {
		if info, err := os.Stat(place); err == nil && !info.IsDir() {
			return place
		}
	}
	f.refuse(key, fmt.Sprintf("names %q, which is not a file", places[0]))
	return ""
}

func words(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
