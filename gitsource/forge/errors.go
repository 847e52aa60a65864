package forge

import (
	"errors"
	"net/http"
)

var (
	// ErrRefused says that the forge answered and refused this one request, so others may
	// succeed. An outage, a timeout, a token that it does not know and a rate limit are not that.
	ErrRefused = errors.New("the forge refused the request")
	// ErrNotFound says that the repository is there and the pull request is not. It is also ErrRefused.
	ErrNotFound = answered(http.StatusNotFound, errors.New("no such pull request"))
	// ErrRateLimited says that the forge wants no requests for now. None is sent until that ends.
	ErrRateLimited = errors.New("the forge's rate limit is reached")
)

// A refusedError is ErrRefused in other words.
type refusedError struct{ error }

func (refusedError) Is(target error) bool { return target == ErrRefused }

// answered makes err an ErrRefused if the status is about the one request. The limiter has taken out rate limits.
func answered(status int, err error) error {
	switch {
	case status < http.StatusBadRequest, status >= http.StatusInternalServerError,
		status == http.StatusUnauthorized, status == http.StatusProxyAuthRequired, status == http.StatusRequestTimeout:
		return err
	}
	return refusedError{err}
}
