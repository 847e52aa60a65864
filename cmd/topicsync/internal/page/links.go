package page

import (
	"fmt"
	"net/url"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Links says where a forge shows a commit and a file. The zero value links to neither.
type Links struct{ commit, file string }

// LinksOn returns those of a repository, by its web address, on a type of forge.
func LinksOn(forge, repository string) Links {
	return map[string]Links{
		"github": {repository + "/commit/", repository + "/blob/"},
		"gitlab": {repository + "/-/commit/", repository + "/-/blob/"},
		"gitea":  {repository + "/commit/", repository + "/src/commit/"},
	}[forge]
}

func (v view) commitLink(id string) g.Node {
	if v.Links.commit == "" {
		return code(render.ShortCommit(id))
	}
	return h.Code(link(v.Links.commit+id, render.ShortCommit(id)))
}

// fileLink leads to a line as the last pass read it. It is nothing if there is no file.
func (v view) fileLink(file string, line int, label string) g.Node {
	if file == "" {
		return nil
	} else if v.Links.file == "" || v.report.Commit == "" {
		return text(label)
	}
	address := v.Links.file + v.report.Commit + "/" + strings.ReplaceAll(url.PathEscape(file), "%2F", "/")
	if line > 0 {
		address += fmt.Sprint("#L", line)
	}
	return link(address, label)
}

func (v view) place(file string, line int) g.Node {
	if line == 0 {
		return v.fileLink(file, line, file)
	}
	return v.fileLink(file, line, fmt.Sprintf("%s:%d", file, line))
}

// name leads to a resource's page.
func (v view) name(cluster string, key resource.Key) g.Node {
	return link(v.root+reconcile.PagePath(cluster, key), key.Name)
}

// nameIfDefined is name for what may have no page.
func (v view) nameIfDefined(cluster string, key resource.Key) g.Node {
	if v.report.Find(cluster, key) == nil {
		return text(key.Name)
	}
	return v.name(cluster, key)
}

// reviewLink is nothing where there is no review.
func reviewLink(review *reconcile.Review) g.Node {
	switch {
	case review == nil:
		return nil
	case review.URL == "":
		return g.Group{text("Branch "), code(review.Branch)}
	}
	return link(review.URL, fmt.Sprintf("Pull request #%d", review.Number))
}
