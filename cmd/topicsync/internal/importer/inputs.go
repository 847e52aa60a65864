package importer

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/cmd/topicsync/internal/textfile"
)

// largestFile leaves room for the state of a large Terraform workspace.
const largestFile = 256 << 20

var (
	definitionExtensions = []string{".yaml", ".yml", ".json"}
	hclExtensions        = []string{".tf", ".tofu"}
	folderExtensions     = slices.Concat(definitionExtensions, hclExtensions, []string{".tfstate", ".csv"})
)

func hasExtension(file string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(file)))
}

// listFiles replaces each folder by its files, dot-folders aside, and names no file twice.
func (c *conversion) listFiles(paths []string) []string {
	var files []string
	seen := map[string]bool{}
	add := func(file string) {
		if id := identity(file); !seen[id] {
			seen[id], files = true, append(files, file)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			add(filepath.Clean(path))
			continue
		}
		// The walk fails only by its function, which reports and goes on.
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch file := filepath.Join(path, name); {
			case err != nil:
				c.failToRead(file, err)
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && hasExtension(name, folderExtensions):
				add(file)
			}
			return nil
		})
	}
	return files
}

// identity is the same for a file however its path was typed.
func identity(file string) string {
	if absolute, err := filepath.Abs(file); err == nil {
		return absolute
	}
	return file
}

// inputs is the files, sorted by who reads them.
type inputs struct {
	// claimed holds the documents of each of sources and then of objectSources, by its index.
	claimed map[int][]*node
	code    []terraformBlock
	inPlace []string
	// settled holds the documents in inPlace files that need no converting there.
	settled map[place]bool
	// converted holds those that a pass skips. In JSON, one that it reads may be on the same line.
	converted map[place]bool
}

func (c *conversion) sortInputs(files []string) inputs {
	in := inputs{claimed: map[int][]*node{}, settled: map[place]bool{}, converted: map[place]bool{}}
	for _, file := range files {
		text, err := readText(file)
		switch {
		case err != nil:
			c.failToRead(file, err)
		case hasExtension(file, hclExtensions):
			in.code = append(in.code, parseTerraformCode(c, file, text)...)
		case isSecurityManager(file, text):
			readSecurityManager(c, file, text)
		case hasExtension(file, []string{".csv"}):
			c.omit(place{file: file}, "this file", "it has no column KafkaPrincipal, as Kafka Security Manager's files do")
		default:
			c.sortDocuments(&in, file, text)
		}
	}
	return in
}

func (c *conversion) sortDocuments(in *inputs, file, text string) {
	documents, failure := parse(file, text)
	unclaimed := len(documents) == 0
	for _, doc := range documents {
		i := slices.IndexFunc(sources, func(s source) bool { return doc.root.get("apiVersion") == nil && s.claims(doc.root) })
		switch {
		case i >= 0:
			in.settled[doc.root.place] = true
			if c.trusts(doc) {
				in.claimed[i] = append(in.claimed[i], doc.root)
			}
		case isNative(doc.root):
			in.settled[doc.root.place] = true
			c.omit(doc.root.place, strings.TrimSpace(doc.root.textAt("kind")+" "+doc.root.textAt("name")), "it is a native definition already. Copy it as it is")
		case !c.sortObjects(in, doc):
			unclaimed = true
		}
	}
	switch {
	case !unclaimed:
	case hasExtension(file, definitionExtensions) && (failure == nil || failure.Syntax):
		// One with bad syntax goes too, since other definitions may draw on its first documents.
		in.inPlace = append(in.inPlace, file)
	case failure != nil:
		c.fail(place{file, failure.Line}, "%s", failure.Message)
	default:
		c.fail(place{file: file}, "this is not a file of Terraform, Ansible, kafka-gitops, JulieOps or Kafka Security Manager. For any other format, give it a name that ends in .yaml, .yml or .json")
	}
}

// sortObjects reports whether objectSources claim all that a document holds.
func (c *conversion) sortObjects(in *inputs, doc document) bool {
	objects, claimed := listed(doc.root), 0
	for _, object := range objects {
		if i := slices.IndexFunc(objectSources, func(s source) bool { return s.claims(object) }); i >= 0 {
			claimed++
			if in.converted[object.place] = true; c.trusts(doc) {
				in.claimed[len(sources)+i] = append(in.claimed[len(sources)+i], object)
			}
		}
	}
	if claimed == 0 || claimed < len(objects) {
		return false
	}
	in.converted[doc.root.place] = true
	return true
}

// trusts reports a document's faults, and whether it has none.
func (c *conversion) trusts(doc document) bool {
	for _, f := range doc.faults {
		c.fail(f.place, "%s", f.message)
	}
	return len(doc.faults) == 0
}

// readText ends every line with \n.
func readText(file string) (string, error) {
	text, err := textfile.Read(file, largestFile)
	return lineEnds.Replace(text), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (c *conversion) failToRead(file string, err error) {
	c.fail(place{file: file}, "this cannot be read: %v. Check the path", textfile.WithoutPath(err))
}
