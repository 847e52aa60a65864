package manifest

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/format"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/schemafile"
	"topicsync/reconcile/resource"
)

const (
	maxFileSize = 32 << 20
	maxFiles    = 250_000
	// keptLoads is how many loads a cached file outlives unused, so that a look at another commit evicts nothing.
	keptLoads = 4
)

// Loader reads trees, and parses only the files that it has not seen lately.
// The zero value is ready, and it is safe for concurrent use.
type Loader struct {
	mu    sync.Mutex
	cache map[cacheKey]*cached
	loads int
}

// cacheKey has the file's sort, since the same bytes mean something else under another name.
type cacheKey struct {
	id   string
	sort *format.Unread
}

func keyOf(f *resolve.File) cacheKey { return cacheKey{f.ID, format.UnreadSort(f.Path)} }

type cached struct {
	content  *document.Content
	text     schemafile.Text
	lastLoad int
}

// Load resolves the definitions under the clusters' paths. What is wrong with
// them is in the catalog; it fails only if a file cannot be read or there are too many.
func (l *Loader) Load(tree Tree, clusters []Cluster) (*Catalog, error) {
	l.evict()
	files, err := l.parse(tree, func(path string) bool {
		return slices.ContainsFunc(clusters, func(c Cluster) bool { return c.holds(path) })
	})
	if err != nil {
		return nil, err
	}
	found, err := l.inspectKustomizations(tree, clusters, files)
	if err != nil {
		return nil, err
	}
	return newCatalog(l, tree, clusters, files, found, nil), nil
}

func (l *Loader) evict() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loads++
	maps.DeleteFunc(l.cache, func(_ cacheKey, c *cached) bool { return l.loads-c.lastLoad > keptLoads })
}

// parse returns the wanted files that can hold definitions, in order.
func (l *Loader) parse(tree Tree, wanted func(path string) bool) ([]resolve.File, error) {
	files := make([]resolve.File, 0, len(tree.Files))
	for _, f := range tree.Files {
		switch {
		case !wanted(f.Path):
		case f.Link:
			files = append(files, resolve.File{File: f, Content: linkContent(f.Path)})
		case hasDefinitionExtension(f.Path), format.UnreadSort(f.Path) != nil:
			files = append(files, resolve.File{File: f})
		}
	}
	if len(files) > maxFiles {
		return nil, fmt.Errorf("there are %d YAML and JSON files, and the limit is %d. Set path to the folder that holds the definitions: %w", len(files), maxFiles, gitsource.ErrTooLarge)
	}
	return files, l.fill(tree, files)
}

// fill gives the files their content.
func (l *Loader) fill(tree Tree, files []resolve.File) error {
	missing := l.recall(files)
	if err := parseAll(tree, missing); err != nil {
		return err
	}
	l.remember(missing)
	return nil
}

// recall fills in the files that are cached, and returns the others.
func (l *Loader) recall(files []resolve.File) (missing []*resolve.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range files {
		f := &files[i]
		if f.Content != nil {
			continue
		}
		if hit := l.cache[keyOf(f)]; hit != nil {
			f.Content, hit.lastLoad = hit.content, l.loads
		} else {
			missing = append(missing, f)
		}
	}
	return missing
}

func (l *Loader) remember(files []*resolve.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cache == nil {
		l.cache = make(map[cacheKey]*cached, len(files))
	}
	for _, f := range files {
		l.cache[keyOf(f)] = &cached{content: f.Content, lastLoad: l.loads}
	}
}

// text returns a file as a schema of some type.
func (l *Loader) text(tree Tree, id, schemaType string) schemafile.Text {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := cacheKey{id: schemaType + " " + id}
	if l.cache[key] == nil {
		data, err := tree.Read(id, maxFileSize)
		if err != nil {
			return schemafile.Text{Err: err}
		}
		l.cache[key] = &cached{text: schemafile.Parse(data, schemaType)}
	}
	l.cache[key].lastLoad = l.loads
	return l.cache[key].text
}

func parseAll(tree Tree, files []*resolve.File) error {
	var workers errgroup.Group
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() error {
			var pool document.Pool
			for i := taken.Add(1); i <= int64(len(files)); i = taken.Add(1) {
				if err := parseOne(tree, files[i-1]); err != nil {
					taken.Store(int64(len(files)))
					return err
				}
				pool.Share(files[i-1].Content)
			}
			return nil
		})
	}
	return workers.Wait()
}

func parseOne(tree Tree, f *resolve.File) error {
	data, err := tree.Read(f.ID, maxFileSize)
	switch sort := format.UnreadSort(f.Path); {
	case sort != nil && (err == nil || errors.Is(err, gitsource.ErrTooLarge)):
		f.Content = sort.Search(data)
	case errors.Is(err, gitsource.ErrTooLarge):
		f.Content = document.Unreadable(fmt.Sprintf("this file is over the limit of %d MiB. Split it, or move it out of the definitions' path", maxFileSize>>20))
	case err != nil:
		return fmt.Errorf("read %s: %w", f.Path, err)
	default:
		f.Content = format.Parse(data)
	}
	return nil
}

func linkContent(path string) *document.Content {
	const message = "this is a symbolic link or a submodule, which topicsync never follows. "
	if hasDefinitionExtension(path) {
		return document.Unreadable(message + "Put the file itself here")
	}
	return &document.Content{Problems: []resource.Problem{advice.Problem(resource.Warning, 0, message+"If it leads to definitions, put them here")}}
}
