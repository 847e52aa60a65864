package manifest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

var settingNames = []string{"retention.ms", "segment.ms", "flush.ms", "segment.jitter.ms"}

// layout is one of the ways in which people write and save a file.
type layout struct {
	style, indent, quote, comment, before, after string
	crlf, unended                                bool
	encoding                                     string
}

func drawLayout(t *rapid.T) layout {
	pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	l := layout{
		style: pick("style", "block", "flow", "tall flow", "json"), indent: pick("indent", " ", "  ", "    "),
		quote: pick("quote", "", "'", `"`), comment: pick("comment", "", " # é, {x}: 'y", "  ", "\n\n# 😀"),
		before:   pick("before", "", "# head\n\n", "---\n", "kind: Topic\nname: first\n---\n"),
		after:    pick("after", "", "\n# foot\n", "...\n", "---\nkind: Topic\nname: last\n"),
		encoding: pick("encoding", "utf-8", "bom", "utf-16"),
		crlf:     rapid.Bool().Draw(t, "crlf"), unended: rapid.Bool().Draw(t, "unended"),
	}
	if l.style == "json" {
		l.before, l.after = "", ""
	}
	return l
}

// write spells a topic whose settings are in hours.
func (l layout) write(hours map[string]int) string {
	var entries []string
	config := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(hours)) {
		config[name] = fmt.Sprint(hours[name], "h")
		entries = append(entries, name+": "+l.quote+config[name]+l.quote)
	}
	text := "description: größe" + l.comment + "\n" + orders + "config:"
	switch line := l.comment + "\n" + l.indent; l.style {
	case "block":
		text += line + strings.Join(entries, line) + l.comment + "\n"
	case "flow":
		text += " {" + strings.Join(entries, ", ") + "}" + l.comment + "\n"
	case "tall flow":
		text += " {" + line + strings.Join(entries, ","+line) + line + "}\n"
	default:
		data, _ := json.MarshalIndent(map[string]any{"kind": "Topic", "name": "orders", "config": config}, "", "\t")
		text = string(data) + "\n"
	}
	return l.save(l.before + text + l.after)
}

func (l layout) save(text string) string {
	if l.unended {
		text = strings.TrimSuffix(text, "\n")
	}
	if l.crlf {
		text = crlf(text)
	}
	return map[string]string{"utf-8": text, "bom": "\ufeff" + text, "utf-16": utf16LE("\ufeff" + text)}[l.encoding]
}

func drawHours(t *rapid.T, label string, lowest int) map[string]int {
	return rapid.MapOfN(rapid.SampledFrom(settingNames), rapid.IntRange(lowest, 999), 1, 4).Draw(t, label)
}

// inHours turns hours into values; 0 is unset.
func inHours(hours map[string]int) resource.Values {
	all := resource.Values{}
	for name, n := range hours {
		if all["config."+name] = (resource.Value{}); n > 0 {
			all["config."+name] = resource.Of(fmt.Sprint(n * 3_600_000))
		}
	}
	return all
}

func mustEdit(t failer, repo files, clusters []manifest.Cluster, change resource.Values) files {
	t.Helper()
	changes, err := repo.load(t, clusters).Edit("prod", ordersKey, change)
	if err != nil {
		t.Fatalf("%v in %q", err, repo)
	}
	return repo.with(changes)
}

func TestAnEditGivesTheFileThatThePersonWouldHaveWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, hours := drawLayout(t), drawHours(t, "hours", 1)
		repo := files{"a.yaml": l.write(hours)}
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(hours))).Draw(t, "setting")
		hours[name] = rapid.IntRange(1, 999).Draw(t, "new")
		if got := mustEdit(t, repo, prod, inHours(hours))["a.yaml"]; got != l.write(hours) {
			t.Fatalf("got %q, want %q", got, l.write(hours))
		}
	})
}

func TestAddingAndRemovingAKeyRestoresEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		repo := files{"a.yaml": drawLayout(t).write(drawHours(t, "hours", 1))}
		clusters := rapid.SampledFrom([][]manifest.Cluster{prod, both}).Draw(t, "clusters")
		name := rapid.SampledFrom([]string{"partitions", "flush.messages"}).Draw(t, "field")
		added := mustEdit(t, repo, clusters, values(name+"=5"))
		if got := mustEdit(t, added, clusters, values(name)); got["a.yaml"] != repo["a.yaml"] || added["a.yaml"] == repo["a.yaml"] {
			t.Fatalf("%q became %q, then %q", repo, added, got)
		}
	})
}

func TestEditsChangeOnlyWhatIsIntended(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawLayout(t)
		repo := files{"a.yaml": l.write(drawHours(t, "hours", 1))}
		clusters := rapid.SampledFrom([][]manifest.Cluster{prod, both}).Draw(t, "clusters")
		for range 3 {
			change := inHours(drawHours(t, "change", -300))
			edited := mustEdit(t, repo, clusters, change)
			checkEdit(t, repo.load(t, clusters), edited.load(t, clusters), ordersKey, change)
			if text, _ := manifest.DecodeText([]byte(edited["a.yaml"])); l.style == "json" && !json.Valid(text) {
				t.Fatalf("no longer JSON: %s", text)
			}
			repo = edited
		}
	})
}

// checkEdit compares every definition on every cluster with what a change on prod should give.
func checkEdit(t failer, before, after *manifest.Catalog, key resource.Key, change resource.Values) {
	t.Helper()
	snapshot := func(c *manifest.Catalog) map[string]resource.Fields {
		all := map[string]resource.Fields{}
		for _, def := range c.Report().Definitions {
			all[def.Cluster+" "+def.Key.String()] = maps.Clone(def.Fields)
		}
		return all
	}
	want, id := snapshot(before), "prod "+key.String()
	for name, value := range change {
		want[id].Put(name, value)
	}
	if change[resource.Exists] == resource.Absent {
		delete(want, id)
	}
	if diff := cmp.Diff(want, snapshot(after)); diff != "" {
		t.Fatalf("%s", diff)
	}
}

func FuzzLoadAndEdit(f *testing.F) {
	for _, text := range ordinaryFiles {
		f.Add(text)
	}
	f.Add(aliasBomb())
	f.Add(profileP + "---\n" + orders + "profile: p\nconfig: &c\n  cleanup.policy:\n  - delete\noverrides:\n  prod: {config: *c}\n  ? staging\n")
	f.Add("- kind: Topic\n  name: a\n  description: >-\n    text\n- {kind: Topic, name: b, clusters: [prod, staging], config: }\n")
	f.Fuzz(func(t *testing.T, text string) {
		repo := files{"a.yaml": text}
		if _, err := manifest.Check(repo.tree()); err != nil {
			t.Fatal(err)
		}
		for _, clusters := range [][]manifest.Cluster{prod, both} {
			catalog := repo.load(t, clusters)
			for key := range catalog.For("prod").Definitions {
				for _, change := range []string{fortnight, "retention.ms partitions", "cleanup.policy=compact", gone} {
					changes, err := catalog.Edit("prod", key, values(change))
					if err == nil {
						checkEdit(t, catalog, repo.with(changes).load(t, clusters), key, values(change))
					} else if !errors.Is(err, manifest.ErrNoSafeEdit) {
						t.Fatal(err)
					}
				}
			}
		}
	})
}
