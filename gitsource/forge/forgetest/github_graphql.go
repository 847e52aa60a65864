package forgetest

import (
	"net/http"
	"strings"
)

type object = map[string]any

// query is all of GraphQL that the fake knows: whose the token is, and what closed a pull request.
func (g *GitHub) query(c call) answer {
	var request struct {
		Query     string
		Variables struct {
			Owner, Name string
			Number      int
		}
	}
	switch asked := &request.Variables; {
	case !c.decode(&request):
		return malformed
	case strings.Contains(request.Query, "viewer { databaseId }"):
		return answer{http.StatusOK, object{"data": object{"viewer": object{"databaseId": c.user.GetID()}}}}
	case strings.Contains(request.Query, "CLOSED_EVENT") && asked.Owner+"/"+asked.Name == repository && asked.Number >= 1 && asked.Number <= len(g.pulls):
		items := object{"nodes": g.pulls[asked.Number-1].lastClose()}
		return answer{http.StatusOK, object{"data": object{"repository": object{"pullRequest": object{"timelineItems": items}}}}}
	}
	return answer{http.StatusOK, object{"errors": []object{{"message": "Could not resolve the query"}}}}
}

func (p *pull) lastClose() []object {
	if p.ClosedAt == nil {
		return nil
	}
	if p.closer == "" {
		return []object{{"closer": nil}}
	}
	return []object{{"closer": object{"__typename": p.closer}}}
}
