package connect

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"topicsync/provider/internal/rest"
)

// What is said in place of Connect's own words.
const (
	withheld    = "Its own words can hold secrets, and are not shown"
	rebalancing = "Connect is rebalancing. If that lasts, see its workers' logs"
	nameTaken   = "a connector of that name has just been created outside Git"
	noSuchClass = "Connect has no plugin of that class. Correct class, or install the plugin on every worker"
	invalid     = "Connect finds the configuration invalid. " + withheld
	forbidden   = "Connect does not let topicsync's user do this. Give it the right"
	notFound    = "Connect has no such connector"
	broken      = "Connect failed, as it does when a config provider cannot read its source, or the leader is away. " + withheld + ": see the worker's log"
)

// reason puts an error of Connect's in our words.
func reason(status int, answer []byte) string {
	var body struct {
		Code    int `json:"error_code"`
		Message string
	}
	switch err := json.Unmarshal(answer, &body); {
	case err != nil, body.Code == 0, status == http.StatusUnauthorized, status == http.StatusMethodNotAllowed:
		return ""
	case body.Message == "HTTP 404 Not Found": // its web server's, for a path that it does not serve
		return ""
	case status == http.StatusNotFound:
		return notFound
	case status == http.StatusForbidden:
		return forbidden
	case status == http.StatusConflict && strings.HasSuffix(body.Message, "already exists"):
		return nameTaken
	case status == http.StatusConflict, strings.HasSuffix(body.Message, "a rebalance is expected"): // to a read, that is a 500
		return rebalancing
	case strings.Contains(body.Message, "Failed to find any class that implements Connector"):
		return noSuchClass
	case status == http.StatusBadRequest:
		return invalid
	}
	return broken
}

func says(err error, reason string) bool {
	answer, ok := errors.AsType[*rest.Error](err)
	return ok && answer.Reason == reason
}
