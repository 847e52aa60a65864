package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topicsync/cmd/topicsync/internal/doctor"
	"topicsync/cmd/topicsync/internal/importer"
	"topicsync/cmd/topicsync/internal/metrics"
	"topicsync/cmd/topicsync/internal/page"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/cmd/topicsync/internal/server"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

var pin = flag.Bool("pin", false, "once the checks pass, take this commit as the release that later ones are held to")

const (
	releasedGoNames    = "testdata/released/go.api"
	releasedInterfaces = "testdata/released/interfaces.txt"
)

func TestReleasedGoNamesAreKept(t *testing.T) {
	apidiff := func(env string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"tool", "apidiff", "-m"}, args, []string{"topicsync"})...)
		var stderr strings.Builder
		cmd.Env, cmd.Stderr = append(os.Environ(), env), &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("apidiff: %v\n%s", err, &stderr)
		}
		return string(out)
	}
	if broken := apidiff("", "-incompatible", releasedGoNames); broken != "" {
		t.Fatalf("programs that import the release would no longer build:\n%s", broken)
	}
	if *pin {
		apidiff("GOFLAGS=-trimpath", "-w", releasedGoNames)
		if err := dropInternalPackages(releasedGoNames); err != nil {
			t.Fatal(err)
		}
	}
}

// dropInternalPackages takes out of apidiff's archive the half that it never compares.
func dropInternalPackages(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	var out bytes.Buffer
	kept := zip.NewWriter(&out)
	for _, file := range archive.File {
		if !strings.Contains(file.Name, "/internal/") {
			err = errors.Join(err, kept.Copy(file))
		}
	}
	return errors.Join(err, kept.Close(), os.WriteFile(path, out.Bytes(), 0o644))
}

func TestReleasedInterfacesAreKept(t *testing.T) {
	released, err := os.ReadFile(releasedInterfaces)
	if err != nil || len(released) == 0 {
		t.Fatalf("%s lists nothing: %v", releasedInterfaces, err)
	}
	now := names{}
	now.addCommand((&app{}).rootCommand())
	now.addSchemas(t)
	now.addOutputs(t)
	now.addRoutes(released)
	now.addMetrics()
	for line := range strings.Lines(string(released)) {
		if !now[strings.TrimSpace(line)] {
			t.Errorf("the release has %s, and this commit does not", strings.TrimSpace(line))
		}
	}
	if *pin && !t.Failed() {
		if err := os.WriteFile(releasedInterfaces, []byte(strings.Join(slices.Sorted(maps.Keys(now)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// names holds what a user's program may rely on, one to a line of releasedInterfaces.
type names map[string]bool

func (n names) add(format string, args ...any) { n[fmt.Sprintf(format, args...)] = true }

func (n names) addCommand(cmd *cobra.Command) {
	n.add("command %s", cmd.CommandPath())
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if n.add("flag %s --%s", cmd.CommandPath(), f.Name); f.Shorthand != "" {
			n.add("flag %s -%s", cmd.CommandPath(), f.Shorthand)
		}
		if words, isChoice := f.Value.(*choice); isChoice {
			for _, word := range words.allowed {
				n.add("flag %s --%s=%s", cmd.CommandPath(), f.Name, word)
			}
		}
	})
	for _, sub := range cmd.Commands() {
		n.addCommand(sub)
	}
}

func decoded(t *testing.T, data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

// addSchemas goes by the JSON Schemas, which their own tests hold to what is really read.
func (n names) addSchemas(t *testing.T) {
	for file, generate := range schemas {
		root := decoded(t, generate()).(map[string]any)
		inside := map[string]bool{} // some refer to themselves
		var walk func(path string, node any)
		walk = func(path string, node any) {
			schema, _ := node.(map[string]any)
			if ref, refers := schema["$ref"].(string); refers && !inside[ref] {
				inside[ref] = true
				walk(path, root["definitions"].(map[string]any)[strings.TrimPrefix(ref, "#/definitions/")])
				inside[ref] = false
			}
			properties, _ := schema["properties"].(map[string]any)
			if kind, _ := properties["kind"].(map[string]any); kind["const"] != nil && path == "" {
				path = fmt.Sprint(kind["const"], ".")
			}
			for name, property := range properties {
				if n.add("%s %s%s", file, path, name); name != "overrides" { // those repeat the rest
					walk(path+name+".", property)
				}
			}
			choices, _ := schema["enum"].([]any)
			for _, choice := range choices {
				n.add("%s %s=%v", file, strings.TrimSuffix(path, "."), choice)
			}
			for _, keyword := range []string{"additionalProperties", "items"} {
				if schema[keyword] != nil {
					walk(path+"*.", schema[keyword])
				}
			}
			for _, keyword := range []string{"allOf", "anyOf", "oneOf", "then", "else"} {
				branches, isList := schema[keyword].([]any)
				if !isList && schema[keyword] != nil {
					branches = []any{schema[keyword]}
				}
				for _, branch := range branches {
					walk(path, branch)
				}
			}
		}
		walk("", root)
	}
}

// addOutputs prints values in which nothing is empty, so that no key is left out.
func (n names) addOutputs(t *testing.T) {
	var out bytes.Buffer
	p, problems, files := render.Printer{Out: &out, Format: render.JSON}, full[[]resource.Problem](), full[[]string]()
	for output, write := range map[string]func(){
		"report":  func() { _ = p.Result(render.Plan, full[render.Result]()) },
		"history": func() { _ = p.History(full[[]reconcile.Event](), problems) },
		"files":   func() { _ = p.Files(files, problems) },
		"import":  func() { _ = p.Imported(files, full[[]importer.Omission](), problems) },
		"doctor":  func() { _ = doctor.Print(&out, render.JSON, full[[]doctor.Check](), strings.Clone) },
		"version": func() {
			(&app{stdout: &out, stderr: io.Discard}).execute(t.Context(), []string{"version", "-o", "json"})
		},
	} {
		out.Reset()
		write()
		n.addKeys("json "+output+" ", decoded(t, out.Bytes()))
	}
}

func (n names) addKeys(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			n.addKeys(path+"."+key, inner)
		}
	case []any:
		n.addKeys(path+"[]", value[0])
	default:
		n.add("%s %T", path, value)
	}
}

func full[T any]() (value T) {
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func fill(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.String:
		v.SetString("NAME")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// addRoutes tries those of the release, since a mux cannot list its own. Add a new one to the file by hand.
func (n names) addRoutes(released []byte) {
	answers := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	site := &server.Site{
		Metrics: answers, Webhook: answers,
		Latest: func() *reconcile.Report { return &reconcile.Report{} }, Stuck: func() bool { return false },
	}
	site.Page = page.Page{
		Latest: site.Latest, Stuck: site.Stuck, LastSyncs: func() map[string]time.Time { return nil },
		Recent: func() (reconcile.Timeline, error) { return reconcile.Timeline{}, nil },
	}
	handler := (&server.Server{Site: func() *server.Site { return site }, Log: slog.New(slog.DiscardHandler)}).Handler()
	for _, route := range regexp.MustCompile(`(?m)^route (\S+) (\S+)$`).FindAllStringSubmatch(string(released), -1) {
		reply := httptest.NewRecorder()
		if handler.ServeHTTP(reply, httptest.NewRequest(route[1], route[2], nil)); reply.Code == http.StatusOK {
			n.add("%s", route[0])
		}
	}
}

func (n names) addMetrics() {
	m, report := metrics.New("NAME"), full[reconcile.Report]()
	m.Configured([]string{"NAME"}, nil)
	m.Observe(report, time.Second)
	reply := httptest.NewRecorder()
	m.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, series := range regexp.MustCompile(`(?m)^topicsync_\S+`).FindAllString(reply.Body.String(), -1) {
		n.add("metric %s", series)
	}
}
