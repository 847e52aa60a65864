package registry

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"topicsync/provider"
	"topicsync/provider/registry/registrytest"
	"topicsync/reconcile/resource"
)

const (
	first  = `{"type":"record","name":"Order","fields":[{"name":"id","type":{"type":"long"}}]}`
	second = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"note","type":"string","default":""}]}`
	unfit  = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"due","type":"long"}]}`
)

// fixture is a provider before an emulation of Confluent's registry.
type fixture struct {
	*testing.T
	*Provider
	server *registrytest.Confluent
	// intercept, if set, sees each request first, and reports whether it has answered.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newFixture(t *testing.T, path string) *fixture {
	t.Parallel()
	f := &fixture{T: t, server: registrytest.New("one")}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.intercept == nil || !f.intercept(w, r) {
			http.StripPrefix(path, f.server).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	f.Provider = open(t, Config{URL: front.URL + path})
	f.showWithin = 0
	f.list()
	return f
}

func open(t *testing.T, cfg Config) *Provider {
	p, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func (f *fixture) list() []resource.Key {
	inventory, err := f.List(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	return inventory.Keys
}

func (f *fixture) byHand(subject, text string) {
	answer := httptest.NewRecorder()
	f.server.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/subjects/"+subject+"/versions", strings.NewReader(fmt.Sprintf(`{"schema":%q}`, text))))
	if answer.Code != http.StatusOK {
		f.Fatal(answer.Body)
	}
}

// change gives the subject "orders" a text.
func (f *fixture) change(schemaType, text string) provider.Change {
	digest, err := resource.SchemaDigest(schemaType, text)
	if err != nil {
		f.Fatal(err)
	}
	c := provider.Change{
		Key: resource.Key{Kind: resource.Schema.Name, Name: "orders"}, Texts: resource.Texts{digest: text},
		Declared: resource.Fields{resource.SchemaText: digest, resource.SchemaType: schemaType}, Set: resource.Values{resource.SchemaText: resource.Of(digest)},
	}
	lives, err := f.Read(f.Context(), provider.Query{Careful: true, Wanted: []provider.Want{{Key: c.Key, Declared: c.Declared, Texts: c.Texts}}})
	if err != nil {
		f.Fatal(err)
	}
	if c.Before = lives[0]; !c.Before.Found {
		c.Set[resource.Exists], c.Set[resource.SchemaType] = resource.Present, resource.Of(schemaType)
	}
	return c
}

func (f *fixture) apply(c provider.Change) provider.Result {
	return f.Apply(f.Context(), []provider.Change{c}, func() error { return nil })[0]
}

func (f *fixture) try(ctx context.Context, c provider.Change) error {
	return f.Check(ctx, []provider.Change{c})[0]
}

func expect(t *testing.T, got any, phrase string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), phrase) {
		t.Errorf("got %q, want it to say %q", fmt.Sprint(got), phrase)
	}
}

func TestSignInOverTLS(t *testing.T) {
	t.Parallel()
	emulation := registrytest.New("one")
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+":"+password == "key:right" || r.Header.Get("Authorization") == "Bearer right" {
			emulation.ServeHTTP(w, r)
		} else {
			http.Error(w, `{"error_code":401,"message":"Unauthorized: `+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	secret := func(text string) func() (string, error) { return func() (string, error) { return text, nil } }
	const refused = "the schema registry did not accept the credentials (HTTP 401). Check schemaRegistry.username, .password, .token or .tls"
	for _, row := range []struct {
		cfg  Config
		want string
	}{
		{Config{Username: "key", Password: secret("right")}, "<nil>"},
		{Config{Token: secret("right")}, "<nil>"},
		{Config{Username: "key", Password: secret("wrong")}, refused},
		{Config{Token: secret("wrong")}, refused},
	} {
		row.cfg.URL, row.cfg.TLS.CAFile = server.URL, ca
		if _, err := open(t, row.cfg).List(t.Context()); fmt.Sprint(err) != row.want {
			t.Errorf("got %v, want %s", err, row.want)
		}
	}
	_, err := open(t, Config{URL: server.URL, Token: secret("right")}).List(t.Context())
	expect(t, err, "schemaRegistry.tls")
}

func TestOnlyTheRegistrySaysThatASubjectIsAbsent(t *testing.T) {
	f := newFixture(t, "")
	for answer, status := range map[string]int{"<html>Not found</html>": 404, `{"error_code":404,"message":"HTTP 404 Not Found"}`: 404, "<html>Sign in</html>": 200} {
		f.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
			http.Error(w, answer, status)
			return true
		}
		expect(t, f.change(resource.Avro, first).Before.Unreadable, "Check schemaRegistry.url")
	}
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	f := newFixture(t, "")
	c, retryAfter := f.change(resource.Avro, first), "0"
	var requests, allowed atomic.Int32
	f.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		limited := requests.Add(1)%2 == 1
		if limited {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return limited
	}
	result := f.Apply(t.Context(), []provider.Change{c}, func() error { allowed.Add(1); return nil })[0]
	if !result.Created() || allowed.Load() != 2 {
		t.Errorf("got %+v after asking to proceed %d times, want a creation and once for each attempt", result, allowed.Load())
	}
	retryAfter = "3600"
	expect(t, f.change(resource.Avro, first).Before.Unreadable, "HTTP 429")
}

func TestListingThatIsCut(t *testing.T) {
	for name, path := range map[string]string{"Confluent": "", "Apicurio": "/apis/ccompat/v6"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, path)
			var artifacts []string
			for i := range 2001 {
				f.byHand(fmt.Sprint("a", i), first)
				artifacts = append(artifacts, fmt.Sprintf(`{"id":"a%d"}`, i))
			}
			f.server.MaxListed = 1000
			hidden := false
			f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.Path == "/apis/registry/v2/groups/default/artifacts" && !hidden {
					fmt.Fprintf(w, `{"artifacts":[%s]}`, strings.Join(artifacts, ","))
					return true
				} else if hidden || path != "" {
					r.URL.RawQuery = ""
				}
				return false
			}
			if got := len(f.list()); got != 2001 {
				t.Errorf("listed %d subjects, want 2001", got)
			}
			hidden = true
			f.byHand("orders", first)
			expect(t, f.DiagnoseConnection(t.Context()), "warning it lists no more than 1,000")
			if !f.change(resource.Avro, first).Before.Found {
				t.Error("a subject beyond the cut is not read by name")
			}
		})
	}
}

func TestCheck(t *testing.T) {
	f := newFixture(t, "")
	f.byHand("orders", first)
	for _, row := range []struct{ name, text, level, references, mode, want string }{
		{name: "compatible", text: second, want: "<nil>"},
		{name: "incompatible", text: unfit, want: "incompatible under backward: {errorType:'READER_FIELD_MISSING_DEFAULT_VALUE', additionalInfo:'due'}; {oldSchemaVersion: 1}. Make"},
		{name: "and the level is raised", text: unfit, level: "full", want: "incompatible under backward"},
		{name: "and the level is lifted", text: unfit, level: "none", want: provider.ErrUnchecked.Error()},
		{name: "compatible under the old level alone", text: second, level: "forward", want: provider.ErrUnchecked.Error()},
		{name: "a reference to nothing", text: second, references: `[{"name":"M","subject":"money"}]`, want: "it refers to money, which the registry does not have"},
		{name: "read-only", text: second, mode: "READONLY", want: "in READONLY mode"},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := f.change(resource.Avro, row.text)
			for field, value := range map[string]string{resource.Compatibility: row.level, resource.References: row.references} {
				if value != "" {
					c.Set[field] = resource.Of(value)
				}
			}
			f.server.Mode = row.mode
			err := f.try(t.Context(), c)
			if expect(t, err, row.want); err != nil && !errors.Is(err, provider.ErrUnchecked) && !errors.As(err, new(provider.Refusal)) {
				t.Errorf("%v is no refusal", err)
			}
		})
	}
	expect(t, f.apply(f.change(resource.Avro, second)).Refused, "read-only mode")
	expect(t, f.DiagnosePermissions(t.Context(), []provider.Need{{Key: resource.Key{Name: "orders"}, Write: true}}), "failed 1 of 1 subjects")
}

func TestUnmergedSchemaWithALinkIsNotSent(t *testing.T) {
	f := newFixture(t, "")
	for text, want := range map[string]error{
		`{"properties":{"a":{"$ref":"https://example.invalid/a.json"}}}`:          provider.ErrUnchecked,
		`{"$id":"https://example.invalid/","properties":{"a":{"$ref":"a.json"}}}`: provider.ErrUnchecked,
		`{"$id":"https://example.invalid/","properties":{"a":{"$ref":"#/b"}}}`:    nil,
	} {
		c := f.change(resource.JSONSchema, text)
		if unmerged, merged := f.try(provider.WithUnmerged(t.Context()), c), f.try(t.Context(), c); !errors.Is(unmerged, want) || merged != nil {
			t.Errorf("%s: got %v before the merge and %v after, want %v and nil", text, unmerged, merged, want)
		}
	}
}

func TestRespeltSchemaMatchesOnlyWhileItIsTheLatest(t *testing.T) {
	f := newFixture(t, "")
	f.byHand("orders", first)
	if c := f.change(resource.Avro, first); c.Before.Fields[resource.SchemaText] == c.Declared[resource.SchemaText] || !c.Before.Matches[resource.SchemaText] {
		t.Errorf("got %+v, want another text that matches", c.Before)
	}
	f.byHand("orders", second)
	back := f.change(resource.Avro, first)
	if back.Before.Matches[resource.SchemaText] {
		t.Error("an older version matches")
	}
	expect(t, f.Veto(t.Context(), []provider.Change{back}), "Git's schema is version 1")
	expect(t, f.apply(back).Refused, "Git's schema is version 1")
}

func TestRegistrationThatChangesNothingIsNotApplied(t *testing.T) {
	f := newFixture(t, "")
	f.byHand("orders", first)
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		registers := r.Method == http.MethodPost && r.URL.Path == "/subjects/orders/versions"
		if registers {
			fmt.Fprint(w, `{"id":1}`)
		}
		return registers
	}
	expect(t, f.apply(f.change(resource.Avro, second)).Refused, "its latest version is another")
}

func TestOldReadIsNotWrittenOn(t *testing.T) {
	f := newFixture(t, "")
	creation := f.change(resource.Avro, second)
	f.byHand("orders", first)
	update := f.change(resource.Avro, second)
	f.byHand("orders", strings.Replace(second, "note", "vat", 1))
	f.freshFor = 0
	expect(t, f.apply(creation).Failed, "has just been created")
	expect(t, f.apply(update).Failed, "has just been changed")
}

func TestRefusedCreationLeavesNoLevel(t *testing.T) {
	f := newFixture(t, "")
	c := f.change(resource.Avro, first)
	c.Texts[c.Declared[resource.SchemaText]], c.Set[resource.Compatibility] = "{", resource.Of("full")
	expect(t, f.apply(c).Refused, "exists:Invalid schema")
	if level, err := f.level(t.Context(), "orders"); level.IsSet || err != nil {
		t.Errorf("the level is %v, %v", level, err)
	}
}
