package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"topicsync/cmd/topicsync/internal/textfile"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func isSubject(root *node) bool {
	return isObject(root, "SchemaRegistrySubject", "schemaregistry.jikkou.io", "kafka.aiven.io")
}

// readSubjects converts Jikkou's. Each one's text gets a file beside its definition.
func readSubjects(c *conversion, roots []*node) {
	for _, root := range roots {
		d, spec := c.newObject(resource.Schema, root), root.get("spec")
		if d == nil {
			continue
		}
		for _, e := range spec.pairs() {
			switch {
			case e.value.empty(), e.key == "schema", e.key == "schemaRegistry": // which only names the vendor
			case e.key == "schemaType":
				c.set(d, resource.SchemaType, e)
			case e.key == "compatibilityLevel":
				c.set(d, resource.Compatibility, e)
			case e.key == "references":
				d.failed = !c.expect(e.value, list, e.key) || d.failed
				d.references = e.value.items
			default:
				c.omit(e.place, d.part(e.key), noCounterpart)
			}
		}
		if err := c.takeText(d, spec.get("schema")); err != nil {
			c.fail(cmp.Or(spec.get("schema"), root).place, "%s: %v", d.part("the schema"), err)
			c.drafts = c.drafts[:len(c.drafts)-1]
		}
	}
}

var ownFolder = regexp.MustCompile(`^\{\{\s*resource\.directoryPath\s*\}\}`)

// takeText looks for a $ref beside the document, and then in the working folder, as Jikkou does.
func (c *conversion) takeText(d *draft, schema *node) (err error) {
	if schema.is(scalar) {
		d.text = value{place: schema.place, text: schema.text}
		return nil
	}
	ref := filepath.FromSlash(ownFolder.ReplaceAllString(strings.TrimPrefix(schema.textAt("$ref"), "file://"), "."))
	if ref == "" {
		return errors.New("it is neither text nor a $ref. Give one of those")
	} else if strings.Contains(schema.textAt("$ref"), "://") && !strings.HasPrefix(schema.textAt("$ref"), "file://") || !manifest.MayHoldText(ref) {
		return errors.New("import reads only a local file that ends in .avsc, .proto or .json. Save it as one, and name that in $ref")
	}
	d.text.place = schema.place
	for _, file := range []string{filepath.Join(filepath.Dir(schema.file), ref), ref} {
		if d.text.text, err = readText(file); !errors.Is(err, fs.ErrNotExist) {
			c.drawn[identity(file)] = true
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w. Check the path", ref, textfile.WithoutPath(err))
	}
	return nil
}

// withText returns a definition's files: itself under that name, and its schema if it has one.
func withText(name string, def manifest.Resolved) map[string][]byte {
	files := map[string][]byte{}
	if text := def.Texts[def.Fields[resource.SchemaText]]; text != "" {
		file := strings.TrimSuffix(name, filepath.Ext(name)) + manifest.TextEnding(def.Fields[resource.SchemaType])
		files[file], def.Source = []byte(strings.TrimSpace(text)+"\n"), filepath.Base(file)
	}
	files[name] = def.Render()
	return files
}
