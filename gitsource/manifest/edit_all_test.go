package manifest_test

import (
	"maps"
	"strings"
	"testing"

	"topicsync/reconcile/resource"
)

func TestEditAll(t *testing.T) {
	native := func(name, rest string) string { return "kind: Topic\nname: " + name + "\n" + rest }
	const own, profiled = "config: {retention.ms: 7d} # why\n", "profile: p\n"
	longer := strings.NewReplacer("7d", "14d").Replace
	oneFile := native("a", own) + "# about b\n---\n" + native("b", own) + "---\n" + native("c", own)
	for name, c := range map[string]struct {
		before files
		change string
		want   files
	}{
		"a file each": {files{"a.yaml": native("a", own), "b.yaml": native("b", own)}, fortnight,
			files{"a.yaml": longer(native("a", own)), "b.yaml": longer(native("b", own))}},
		"one file": {files{"all.yaml": oneFile}, fortnight, files{"all.yaml": strings.Replace(oneFile, "7d", "14d", 2)}},
		"one file saved on Windows": {files{"all.yaml": utf16LE(crlf(oneFile))}, fortnight,
			files{"all.yaml": utf16LE(crlf(strings.Replace(oneFile, "7d", "14d", 2)))}},
		"lines are added": {files{"all.yaml": native("a", "---\n") + native("b", "")}, fortnight,
			files{"all.yaml": native("a", "config:\n  retention.ms: 14d\n---\n") + native("b", "config:\n  retention.ms: 14d\n")}},
		"all of a file goes": {files{"all.yaml": native("a", "---\n") + native("b", "")}, gone, files{"all.yaml": ""}},
		"every user of a profile": {files{"a.yaml": native("a", profiled), "b.yaml": native("b", profiled), "p.yaml": profileP}, fortnight,
			files{"p.yaml": longer(profileP)}},
		"some users of a profile": {files{"a.yaml": native("a", profiled), "b.yaml": native("b", profiled), "c.yaml": native("c", profiled), "p.yaml": profileP}, fortnight,
			files{"a.yaml": native("a", profiled+"config:\n  retention.ms: 14d\n"), "b.yaml": native("b", profiled+"config:\n  retention.ms: 14d\n")}},
	} {
		changed, left, err := c.before.load(t, prod).EditAll("prod", []resource.Key{topic("a"), topic("b"), topic("undefined")}, values(c.change))
		if !maps.EqualFunc(changed, c.want, func(got []byte, want string) bool { return string(got) == want }) || len(left) != 1 || err != nil {
			t.Errorf("%s: got %q, with %v left: %v", name, changed, left, err)
		}
	}
}
