package forgetest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-github/v60/github"
)

// The App that is installed on the fake of GitHub. It acts as "tidy[bot]".
const (
	AppID          = "1234"
	InstallationID = 56
	// mintedPrefix starts each of its tokens.
	mintedPrefix = "ghs_minted"
)

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// AppKey returns the App's private key, as GitHub hands it out.
func AppKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

// SetTokenLife changes how long the App's next tokens last. With zero, GitHub fails to make any.
func (g *GitHub) SetTokenLife(life time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tokenLife = life
}

func (g *GitHub) identify(token string) *github.User {
	if time.Now().Before(g.minted[token]) {
		return accounts[AppToken]
	}
	return accounts[token]
}

// serveApp admits only the App's own JWT.
func (g *GitHub) serveApp(handle func(call) answer) http.Handler {
	return g.serveJSON(func(header http.Header, r *http.Request) answer {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(tokenOf(r), &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil },
			jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(AppID), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
		if err != nil || claims.IssuedAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute {
			return refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
		return handle(call{Request: r, header: header})
	}, func(http.Header, int) {})
}

func getInstallation(call) answer { return answer{http.StatusOK, map[string]int{"id": InstallationID}} }

func (g *GitHub) mintToken(c call) answer {
	var request struct{ Repositories []string }
	switch {
	case !c.decode(&request):
		return malformed
	case slices.ContainsFunc(request.Repositories, func(name string) bool { return "acme/"+name != repository }):
		return invalid("There is at least one repository that does not exist or is not accessible to the parent installation.")
	case g.tokenLife == 0:
		return refuse(http.StatusServiceUnavailable, "Service Unavailable")
	}
	token := mintedPrefix + rand.Text()
	g.minted[token] = time.Now().Add(g.tokenLife)
	return answer{http.StatusCreated, map[string]any{"token": token, "expires_at": g.minted[token].UTC().Truncate(time.Second)}}
}
