package connect

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

// settings holds the type of each setting that a plugin declares.
type settings map[string]string

func pluginPath(class string) string { return "connector-plugins/" + url.PathEscape(class) + "/config" }

// settingsOf returns none for a plugin that is missing, or on a Connect that will not say. Other
// failures are errors, since a secret would show for as long as they lasted.
func (c *cluster) settingsOf(ctx context.Context, class string) (settings, error) {
	c.mu.Lock()
	defer c.mu.Unlock() // held throughout, so that a class is asked about once
	if known, ok := c.plugins[class]; ok {
		return known.settings, known.err
	}
	var declared []struct{ Name, Type string }
	var answer plugin
	switch err := c.get(ctx, pluginPath(class), &declared); {
	case err == nil:
		answer.settings = settings{}
		for _, setting := range declared {
			answer.settings[setting.Name] = setting.Type
		}
	case !slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed}, rest.StatusOf(err)):
		answer.err = fmt.Errorf("asking which of its settings are secret: %w", err)
	}
	c.plugins[class] = answer
	return answer.settings, answer.err
}

// plugin is an answer about a class. One without settings is asked for again after the next list.
type plugin struct {
	settings settings
	err      error
}

// isSecret reports whether a value is a secret itself, and not a reference to one.
func (s settings) isSecret(key, value string) bool {
	return resource.IsLiteralSecret(key, value) || s[key] == "PASSWORD" && value != "" && !strings.Contains(value, "${")
}
