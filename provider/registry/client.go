package registry

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/provider/internal/rest"
)

// This file puts sr's requests through our own client, and tells the registry's answers apart.

var service = rest.Service{
	Name: "the schema registry", API: "a schema registry's API", Key: "schemaRegistry",
	SignInAdvice: "Check schemaRegistry.username, .password, .token or .tls",
	TLSAdvice:    "Give schemaRegistry.url the address that serves https",
	Reason:       reason,
	Owns: func(context.Context, *url.URL) error {
		return errors.New("it is another host. Put that address in schemaRegistry.url")
	},
}

// reason takes a 404 for the registry's own word only with a code for what is missing.
// Without one the path is wrong, which must not pass for the absence of a subject.
func reason(status int, answer []byte) string {
	var body struct {
		Code    int `json:"error_code"`
		Message string
	}
	if json.Unmarshal(answer, &body) != nil || status == http.StatusUnauthorized || status == http.StatusNotFound && body.Code/100 != status {
		return ""
	}
	return body.Message
}

func newClient(api *rest.Client, patience time.Duration) (*sr.Client, error) {
	// The host is never used: api puts each path below its own URL.
	return sr.NewClient(sr.URLs("http://registry.invalid"), sr.HTTPClient(&http.Client{Transport: &transport{api: api, patience: patience}}))
}

// transport waits out a rate limit, for as long as its patience lasts.
type transport struct {
	api      *rest.Client
	patience time.Duration
	// turn lets one write through at a time. A registry makes them in turn anyway, and Apicurio's database can deadlock on two.
	turn sync.Mutex
}

// proceedKey marks the context of a write. Its value is a func() error, which each attempt must pass.
type proceedKey struct{}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	proceed, writes := request.Context().Value(proceedKey{}).(func() error)
	if writes {
		t.turn.Lock()
		defer t.turn.Unlock()
	}
	ctx, deadline := request.Context(), time.Now().Add(t.patience)
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		if writes {
			if err := proceed(); err != nil {
				return nil, err
			}
		}
		response, err := t.api.Relay(request)
		failure, answered := errors.AsType[*rest.Error](err)
		if !answered || failure.Status != http.StatusTooManyRequests {
			return response, err
		}
		seconds, _ := strconv.ParseInt(failure.RetryAfter, 10, 32)
		wait := max(pause, time.Duration(seconds)*time.Second)
		if wait > time.Until(deadline) || !sleep(ctx, wait) {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// plain takes off what sr and net/http put around an error, which names a URL that is not the real one.
func plain(err error) error {
	if wrapped, is := errors.AsType[*url.Error](err); is {
		return wrapped.Err
	} else if errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError)) {
		return errors.New("the answer is not from a schema registry's API. Check schemaRegistry.url")
	}
	return err
}

func isMissing(err error) bool { return rest.Said(err, http.StatusNotFound) }

func isDenied(err error) bool { return rest.StatusOf(err) == http.StatusForbidden }

// isUnserved reports whether this registry has no such call.
func isUnserved(err error) bool {
	status := rest.StatusOf(err)
	return status == http.StatusNotFound && !isMissing(err) || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented
}

// isRefusal reports whether the registry considered a request and did not carry it out.
func isRefusal(err error) bool {
	return isDenied(err) || errors.As(err, new(provider.Refusal)) ||
		rest.Said(err, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity)
}
