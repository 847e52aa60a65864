package page

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"topicsync/reconcile"
)

type search struct {
	list[*reconcile.Resource]
	Query          string
	From, To       int
	Previous, Next string
}

// find returns one page of the resources that have every word of the query.
func find(all []reconcile.Resource, query url.Values) search {
	s := search{Query: strings.TrimSpace(query.Get("q"))}
	words := strings.Fields(strings.ToLower(s.Query))
	var found []*reconcile.Resource
	for i := range all {
		if matches(&all[i], words) {
			found = append(found, &all[i])
		}
	}
	last := max((len(found)+pageSize-1)/pageSize, 1)
	number, _ := strconv.Atoi(query.Get("page"))
	number = min(max(number, 1), last)
	s.From, s.To = (number-1)*pageSize+1, min(number*pageSize, len(found))
	s.Shown, s.Total = found[s.From-1:s.To], len(found)
	link := func(n int) string {
		return "?" + url.Values{"q": {s.Query}, "page": {strconv.Itoa(n)}}.Encode() + "#resources"
	}
	if number > 1 {
		s.Previous = link(number - 1)
	}
	if number < last {
		s.Next = link(number + 1)
	}
	return s
}

func matches(res *reconcile.Resource, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(res.Name + " " + res.Kind + " " + res.Cluster + " " + string(res.Status) + " " + res.File)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
