// Package webhook turns deliveries from GitHub, Gitea and GitLab into requests for a pass.
// A delivery is only a hint to look: nothing that it says is applied.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
)

const maxBody = 5 << 20

// Receiver is the handler of /webhook.
type Receiver struct {
	secret func() (string, error)
	prefix string
	log    *slog.Logger
	wanted chan struct{}
}

// New returns a Receiver that ignores the branches under branchPrefix. With a nil secret it refuses everything.
func New(secret func() (string, error), branchPrefix string, log *slog.Logger) *Receiver {
	return &Receiver{secret: secret, prefix: branchPrefix + "/", log: log, wanted: make(chan struct{}, 1)}
}

// Trigger yields once for all the deliveries since it was last read.
func (r *Receiver) Trigger() <-chan struct{} { return r.wanted }

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	status, answer := r.receive(w, request)
	r.log.Debug("webhook", "status", status, "answer", answer)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintln(w, answer)
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) (status int, answer string) {
	if r.secret == nil {
		return http.StatusForbidden, "Webhooks are off. Set webhook.secret in topicsync's configuration."
	}
	secret, err := r.secret()
	if err != nil || secret == "" {
		r.log.Warn("webhooks are refused", "reason", err)
		return http.StatusServiceUnavailable, "The secret cannot be read. See topicsync's log."
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		return http.StatusRequestEntityTooLarge, "The body is too large. The next scheduled pass will see the change."
	} else if err != nil {
		return http.StatusBadRequest, "The body was cut short."
	}
	payload := payloadOf(request.Header, body)
	if !authentic(request.Header, secret, body, payload) {
		return http.StatusUnauthorized, "The signature is missing or wrong. Give the webhook the same secret as webhook.secret."
	}
	switch matters, err := r.matters(request.Header, payload); {
	case err != nil:
		return http.StatusBadRequest, "The body is not the JSON of that event."
	case !matters:
		return http.StatusOK, "Ignored."
	}
	select {
	case r.wanted <- struct{}{}:
	default: // the pass that is asked for already has not begun, so it will see this too
	}
	return http.StatusAccepted, "A pass will follow."
}

// payloadOf unwraps a form, which is what GitHub sends unless told otherwise.
func payloadOf(header http.Header, body []byte) []byte {
	if strings.HasPrefix(header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		if form, err := url.ParseQuery(string(body)); err == nil && form.Has("payload") {
			return []byte(form.Get("payload"))
		}
	}
	return body
}

// authentic checks in constant time. GitHub signs the body, Gitea signs the payload, and GitLab sends the secret itself.
func authentic(header http.Header, secret string, body, payload []byte) bool {
	if signature := header.Get("X-Gitea-Signature"); signature != "" {
		return signs(signature, secret, payload)
	}
	if signature, ok := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256="); ok {
		return signs(signature, secret, body)
	}
	given, want := sha256.Sum256([]byte(header.Get("X-Gitlab-Token"))), sha256.Sum256([]byte(secret))
	return hmac.Equal(given[:], want[:])
}

func signs(signature, secret string, data []byte) bool {
	given, err := hex.DecodeString(signature)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(data)
	return err == nil && hmac.Equal(given, mac.Sum(nil))
}
