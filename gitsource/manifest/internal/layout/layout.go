// Package layout chooses the paths of new definition files.
package layout

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

const maxStem = 120

// reservedStem matches the names that Windows keeps for devices, and those of files that tools read as their own.
var reservedStem = regexp.MustCompile(`^(?i)((con|prn|aux|nul|com\d|lpt\d)(\.|$)|(topicsync|kustomization|chart|compose|docker-compose)$)`)

// Taken holds a tree's paths, in lower case, each with whether it is a file.
type Taken map[string]bool

// Of returns what a tree's files and folders have taken.
func Of(files []gitsource.File) Taken {
	taken := Taken{}
	for _, f := range files {
		taken.take(f.Path)
	}
	return taken
}

func (t Taken) take(file string) {
	t[strings.ToLower(file)] = true
	for folder := path.Dir(strings.ToLower(file)); folder != "." && folder != "/" && !t.has(folder); folder = path.Dir(folder) {
		t[folder] = false
	}
}

func (t Taken) has(name string) bool { _, has := t[name]; return has }

// Obstructs reports whether a file stands where one of a path's folders would.
func (t Taken) Obstructs(file string) bool {
	folder := path.Dir(strings.ToLower(file))
	return folder != "." && folder != "/" && (t[folder] || t.Obstructs(folder))
}

// Free takes a path, or one beside it, that is free even where case does not count.
func (t Taken) Free(wanted string, key resource.Key) string {
	for attempt, name := 0, wanted; ; attempt++ {
		if !t.has(strings.ToLower(name)) {
			t.take(name)
			return name
		}
		sum := sha256.Sum256(fmt.Append(nil, key, attempt))
		name = fmt.Sprintf("%s-%x%s", strings.TrimSuffix(wanted, path.Ext(wanted)), sum[:4], path.Ext(wanted))
	}
}

// In returns a resource's usual path in a folder.
func In(folder string, key resource.Key) string { return path.Join(folder, stem(key)+".yaml") }

// Fill returns the path that a layout gives a resource. A part that has no value is left out.
func Fill(layout, cluster, team string, key resource.Key) string {
	filled := strings.NewReplacer("{name}", stem(key), "{kind}", strings.ToLower(key.Kind), "{cluster}", cluster, "{team}", team).Replace(layout)
	parts := strings.Split(filled, "/")
	for i, part := range parts {
		parts[i] = strings.TrimLeft(part, ".-") // or a missing team would make it a dot-file
	}
	return path.Join(parts...)
}

func stem(key resource.Key) string {
	if document.IsSingleton(key.Kind) {
		return strings.TrimSuffix(key.Kind+"-"+key.Name, "-")
	}
	stem := strings.Join(strings.FieldsFunc(strings.TrimPrefix(key.Name, resource.PersistentScheme), document.SeparatesWords), "-")
	if stem == "" || stem[0] == '.' || stem[0] == '-' || reservedStem.MatchString(stem) {
		stem = "_" + stem
	}
	return stem[:min(len(stem), maxStem)]
}

// Beside returns the folder of the definition, of the same kind, whose name is most like a resource's. They are in order.
func Beside(neighbours []*resource.Definition, key resource.Key) (folder string, found bool) {
	at, _ := slices.BinarySearchFunc(neighbours, key, func(def *resource.Definition, key resource.Key) int { return def.Compare(key) })
	best := -1
	for _, def := range neighbours[max(at-1, 0):min(at+1, len(neighbours))] {
		same := 0
		for same < min(len(def.Name), len(key.Name)) && def.Name[same] == key.Name[same] {
			same++
		}
		if def.Kind == key.Kind && same > best {
			folder, best = path.Dir(def.File), same
		}
	}
	return folder, best >= 0
}
