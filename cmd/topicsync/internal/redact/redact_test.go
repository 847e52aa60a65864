package redact

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	var secrets Secrets
	for _, secret := range []string{"", "a", "p@ss word", "p@ss word two"} {
		secrets.Add(secret)
	}
	for text, want := range map[string]string{
		"bad p@ss word two":                "bad [redacted]",
		"?t=p%40ss+word":                   "?t=[redacted]",
		"GET https://bot:unknown@host/a@b": "GET https://[redacted]@host/a@b",
		"Authorization: Basic Ym90Og== ok": "Authorization: Basic [redacted] ok",
		"a plain git@host:a/b":             "a plain git@host:a/b",
	} {
		if got := secrets.Hide(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoPartOfALogLineShowsASecret(t *testing.T) {
	var secrets Secrets
	var out strings.Builder
	secrets.Add("hunter2")
	log := slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: secrets.HideAttr}))
	log.With("with", "hunter2").Info("hunter2", "error", errors.New("hunter2"), "bytes", []byte("hunter2"),
		slog.Group("group", "list", []string{"hunter2"}), "count", 3)
	if got := out.String(); strings.Count(got, mask) != 5 || strings.Contains(got, "hunter2") || !strings.Contains(got, `"count":3`) {
		t.Error(got)
	}
}
