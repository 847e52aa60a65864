package webhook

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

const (
	secret = "shared-secret"
	push   = `{"ref":"refs/heads/main"}`
)

type headers map[string]string

func sign(algorithm func() hash.Hash, key, body string) string {
	mac := hmac.New(algorithm, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func newReceiver() *Receiver {
	return New(func() (string, error) { return secret, nil }, "topicsync", slog.New(slog.DiscardHandler))
}

func deliver(r *Receiver, body string, with headers) int {
	request, answer := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body)), httptest.NewRecorder()
	for name, value := range with {
		request.Header.Set(name, value)
	}
	r.ServeHTTP(answer, request)
	return answer.Code
}

func TestOnlySignedDeliveriesCount(t *testing.T) {
	const formType = "application/x-www-form-urlencoded"
	form, huge := "payload="+url.QueryEscape(push), push+strings.Repeat(" ", maxBody)
	for _, row := range []struct {
		name, body string
		with       headers
		want       int
	}{
		{"GitHub", push, headers{"X-Hub-Signature-256": "sha256=" + sign(sha256.New, secret, push)}, 202},
		{"GitHub's form", form, headers{"Content-Type": formType, "X-Hub-Signature-256": "sha256=" + sign(sha256.New, secret, form)}, 202},
		{"Gitea", push, headers{"X-Gitea-Signature": sign(sha256.New, secret, push)}, 202},
		{"Gitea's form", form, headers{"Content-Type": formType, "X-Gitea-Signature": sign(sha256.New, secret, push)}, 202},
		{"GitLab", push, headers{"X-Gitlab-Token": secret}, 202},
		{"unsigned", push, headers{}, 401},
		{"an empty signature", push, headers{"X-Hub-Signature-256": "sha256="}, 401},
		{"another secret", push, headers{"X-Gitea-Signature": sign(sha256.New, "other", push)}, 401},
		{"another body", push + " ", headers{"X-Hub-Signature-256": "sha256=" + sign(sha256.New, secret, push)}, 401},
		{"SHA-1", push, headers{"X-Hub-Signature": "sha1=" + sign(sha1.New, secret, push)}, 401},
		{"part of the token", push, headers{"X-Gitlab-Token": secret[:6]}, 401},
		{"too large", huge, headers{"X-Gitlab-Token": secret}, 413},
		{"not JSON", "{", headers{"X-Gitlab-Token": secret}, 400},
	} {
		r := newReceiver()
		row.with["X-GitHub-Event"] = "push"
		if got := deliver(r, row.body, row.with); got != row.want || (len(r.Trigger()) == 1) != (row.want == 202) {
			t.Errorf("%s: status %d and %d passes, want %d", row.name, got, len(r.Trigger()), row.want)
		}
	}
}

func TestNoSecretRefusesEverything(t *testing.T) {
	for name, source := range map[string]func() (string, error){
		"unset":      nil,
		"empty":      func() (string, error) { return "", nil },
		"unreadable": func() (string, error) { return "", errors.New("no such file") },
	} {
		r := New(source, "topicsync", slog.New(slog.DiscardHandler))
		if got := deliver(r, push, headers{"X-Gitea-Event": "push", "X-Gitea-Signature": sign(sha256.New, "", push)}); got < 400 || len(r.Trigger()) > 0 {
			t.Errorf("%s: status %d and %d passes", name, got, len(r.Trigger()))
		}
	}
}

func TestWhichEventsCauseAPass(t *testing.T) {
	const ours = "topicsync/drift/prod/topic-orders-1a2b3c4d"
	pull := func(action, branch string) string {
		return fmt.Sprintf(`{"action":%q,"pull_request":{"head":{"ref":%q}}}`, action, branch)
	}
	request := func(action, branch, changes string) string {
		return fmt.Sprintf(`{"object_attributes":{"action":%q,"source_branch":%q},"changes":{%s}}`, action, branch, changes)
	}
	for _, row := range []struct {
		header, event, body string
		want                bool
	}{
		{"X-GitHub-Event", "push", `{"ref":"refs/heads/topicsync-docs"}`, true},
		{"X-GitHub-Event", "push", `{"ref":"refs/heads/topicsync/state/prod"}`, false},
		{"X-GitHub-Event", "push", `{"ref":"refs/tags/v1"}`, false},
		{"X-GitHub-Event", "ping", `{}`, false},
		{"X-GitHub-Event", "status", `{}`, false},
		{"X-GitHub-Event", "issue_comment", `{"action":"edited"}`, false},
		{"X-GitHub-Event", "pull_request", pull("opened", "refunds"), true},
		{"X-GitHub-Event", "pull_request", pull("synchronize", "refunds"), true},
		{"X-GitHub-Event", "pull_request", pull("assigned", "refunds"), false},
		{"X-GitHub-Event", "pull_request", pull("opened", ours), false},
		{"X-GitHub-Event", "pull_request", pull("closed", ours), true},
		{"X-GitHub-Event", "pull_request", pull("labeled", ours), true},
		{"X-GitHub-Event", "merge_group", `{"action":"checks_requested"}`, true},
		{"X-GitHub-Event", "merge_group", `{"action":"destroyed"}`, false},
		{"X-Gitea-Event", "pull_request", pull("synchronized", "refunds"), true},
		{"X-Gitea-Event", "pull_request", pull("synchronized", ours), false},
		{"X-Gitea-Event", "pull_request", pull("label_updated", ours), true},
		{"X-Gitlab-Event", "Push Hook", push, true},
		{"X-Gitlab-Event", "Note Hook", request("update", "refunds", ""), false},
		{"X-Gitlab-Event", "Merge Request Hook", request("open", "refunds", ""), true},
		{"X-Gitlab-Event", "Merge Request Hook", request("update", ours, ""), false},
		{"X-Gitlab-Event", "Merge Request Hook", request("update", ours, `"labels":{}`), true},
		{"X-Gitlab-Event", "Merge Request Hook", request("close", ours, ""), true},
	} {
		r := newReceiver()
		if status := deliver(r, row.body, headers{row.header: row.event, "X-Gitlab-Token": secret}); status >= 300 || (len(r.Trigger()) == 1) != row.want {
			t.Errorf("%s %s: status %d and %d passes, want a pass: %v", row.event, row.body, status, len(r.Trigger()), row.want)
		}
	}
}

func TestEachBurstCausesOnePass(t *testing.T) {
	r := newReceiver()
	for range 2 {
		for range 50 {
			deliver(r, push, headers{"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": secret})
		}
		if got := len(r.Trigger()); got != 1 {
			t.Fatalf("%d passes are asked for, want 1", got)
		}
		<-r.Trigger()
	}
}
