package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"topicsync/gitsource/internal/web"
)

const (
	userAgent     = "topicsync"
	maxReplyBytes = 64 << 20
	maxPages      = 500
)

// A reply is a response that has been read to its end.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) response(request *http.Request) *http.Response {
	return &http.Response{
		StatusCode: r.status, Header: r.header.Clone(), Request: request,
		Body: io.NopCloser(bytes.NewReader(r.body)), ContentLength: int64(len(r.body)),
	}
}

// A signer sends one request, with the token and a deadline.
type signer struct {
	next    http.RoundTripper
	home    *url.URL
	source  func() (string, error)
	timeout time.Duration
}

func (s *signer) token() (string, error) {
	if s.source == nil {
		return "", nil
	}
	token, err := s.source()
	if err != nil {
		return "", fmt.Errorf("reading the forge's token: %w", err)
	}
	return strings.TrimSpace(token), nil
}

func (s *signer) send(request *http.Request) (reply, error) {
	if !web.MayAuthorize(s.home, request.URL) {
		return reply{}, fmt.Errorf("redirected to %s, which is not given the token. Set forge.url to the new address", request.URL.Host)
	}
	token, err := s.token()
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), s.timeout)
	defer cancel()
	request = request.Clone(ctx)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if request.GetBody != nil { // it may be a second try
		if request.Body, err = request.GetBody(); err != nil {
			return reply{}, err
		}
	}
	answer, err := s.exchange(request)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return reply{}, fmt.Errorf("timed out waiting for the forge: %w", ctx.Err())
	}
	if answer.status >= http.StatusBadRequest && token != "" { // Gitea repeats a token that it refuses
		answer.body = bytes.ReplaceAll(answer.body, []byte(token), []byte("[redacted]"))
	}
	return answer, err
}

func (s *signer) exchange(request *http.Request) (reply, error) {
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err == nil && len(body) == 0 && response.StatusCode == http.StatusOK {
		err = errors.New("the answer is empty") // go-github would take it for an empty list
	}
	return reply{response.StatusCode, response.Header, body}, err
}

// explainFailure explains an error that is not the forge's own answer.
func explainFailure(err error, doing string) error {
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return fmt.Errorf("%s: the answer is not JSON. Check forge.url and forge.type", doing)
	}
	if failure, wrapped := errors.AsType[*url.Error](err); wrapped {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// checkRedirect refuses a redirect that turns a write into a read, which would pass for success.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || len(via) > 5 {
		return errors.New("the repository has moved. Set forge.url and forge.repository to its new place")
	}
	return nil
}

// A revalidator makes the lists that every pass reads conditional. On GitHub an
// unchanged list then costs no quota.
type revalidator struct {
	next  *limiter
	pages sync.Map // URL to reply
}

func (r *revalidator) RoundTrip(request *http.Request) (*http.Response, error) {
	key, list := request.URL.String(), path.Base(request.URL.Path)
	cacheable := request.Method == http.MethodGet && (list == "pulls" || list == "issues" || list == "merge_requests")
	stored, _ := r.pages.Load(key)
	known, conditional := stored.(reply)
	if conditional = conditional && cacheable; conditional {
		request = request.Clone(request.Context())
		request.Header.Set("If-None-Match", known.header.Get("ETag"))
	}
	answer, err := r.next.send(request)
	switch {
	case err != nil:
		return nil, err
	case conditional && answer.status == http.StatusNotModified:
		answer = known
	case cacheable && answer.status == http.StatusOK && answer.header.Get("ETag") != "":
		r.pages.Store(key, answer)
	}
	return answer.response(request), nil
}
