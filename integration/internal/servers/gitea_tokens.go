package servers

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
)

// Token gives a user another token, with only these scopes.
func (g *Gitea) Token(ctx context.Context, user User, name string, scopes ...string) (string, error) {
	body, err := json.Marshal(map[string]any{"name": name, "scopes": scopes})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+"/api/v1/users/"+user.Name+"/tokens", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	// This one call takes no other form of sign-in.
	request.SetBasicAuth(user.Name, user.Token)
	request.Header.Set("Content-Type", "application/json")
	answer, err := send(request)
	if err != nil {
		return "", err
	}
	var token struct{ SHA1 string }
	err = json.Unmarshal(answer, &token)
	return token.SHA1, err
}
