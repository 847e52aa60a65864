package signin

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnyServerNameStillChecksTheAuthority(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	authority := func() (string, error) {
		return string(pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: server.Certificate().Raw})), nil
	}
	for name, c := range map[string]struct {
		settings TLS
		accepted bool
	}{
		"another name":                {TLS{CAText: authority, ServerName: "other.test"}, false},
		"any name":                    {TLS{CAText: authority, ServerName: "other.test", AnyServerName: true}, true},
		"any name, unknown authority": {TLS{AnyServerName: true}, false},
	} {
		transport := NewTransport(c.settings, 1)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		response, err := transport.RoundTrip(request)
		if err == nil {
			response.Body.Close()
		}
		if transport.Close(); (err == nil) != c.accepted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
