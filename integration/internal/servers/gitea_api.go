package servers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// CreateRepository makes a private repository with a README on its branch
// main, and returns its owner/name. The reviewer owns it and the bot may write.
func (g *Gitea) CreateRepository(ctx context.Context, name string) (string, error) {
	settings := map[string]any{"name": name, "private": true, "default_branch": "main", "auto_init": true, "readme": "Default"}
	if err := g.API(ctx, g.Reviewer, http.MethodPost, "/user/repos", settings, nil); err != nil {
		return "", err
	}
	fullName := g.Reviewer.Name + "/" + name
	grant := map[string]any{"permission": "write"}
	return fullName, g.API(ctx, g.Reviewer, http.MethodPut, "/repos/"+fullName+"/collaborators/"+g.Bot.Name, grant, nil)
}

// API calls a path below /api/v1 as user. Unless they are nil, body is sent as
// JSON and the answer is decoded into reply; a *string takes it as it came.
func (g *Gitea) API(ctx context.Context, user User, method, path string, body, reply any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, g.URL+"/api/v1"+path, &payload)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+user.Token)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // a kept connection would be dead after a restart

	answer, err := send(request)
	if err != nil || reply == nil {
		return err
	}
	if text, ok := reply.(*string); ok {
		*text = string(answer)
		return nil
	}
	return json.Unmarshal(answer, reply)
}

func send(request *http.Request) ([]byte, error) {
	client := http.Client{Timeout: patience}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", request.Method, request.URL.Path, response.Status, bytes.TrimSpace(answer))
	}
	return answer, err
}
