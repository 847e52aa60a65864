package rest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// Relay sends a request that a library has made for a path below the client's URL.
// An answer other than success comes back as an Error. It can be given the same request again.
func (c *Client) Relay(request *http.Request) (*http.Response, error) {
	var body any
	if request.GetBody != nil {
		reader, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		payload, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		body = json.RawMessage(payload)
	}
	answer, err := c.call(request.Context(), request.Method, strings.TrimPrefix(request.URL.RequestURI(), "/"), body)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(answer))}, nil
}
