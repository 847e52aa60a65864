package remote

import "testing"

func TestParseAddress(t *testing.T) {
	for address, want := range map[string][4]string{
		"git@example.com:acme/topics.git":       {"ssh", "git", "example.com", "acme/topics.git"},
		"example.com:/srv/topics":               {"ssh", "", "example.com", "/srv/topics"},
		"git@[2001:db8::1]:topics":              {"ssh", "git", "[2001:db8::1]", "topics"},
		"ssh://git@example.com:2222/acme/t.git": {"ssh", "git", "example.com:2222", "/acme/t.git"},
		"./odd:name":                            {"file", "", "", "./odd:name"},
		"/srv/me@work/a:b":                      {"file", "", "", "/srv/me@work/a:b"},
		"file:///srv/my%20topics":               {"file", "", "", "/srv/my topics"},
	} {
		u, err := parseAddress(address)
		if err != nil {
			t.Fatal(address, err)
		}
		if got := [4]string{u.Scheme, u.User.Username(), u.Host, u.Path}; got != want {
			t.Errorf("%s: %q, want %q", address, got, want)
		}
	}
}

func TestUserNameFollowsTheHost(t *testing.T) {
	for _, c := range []struct{ url, configured, want string }{
		{"https://github.com/acme/topics.git", "", "x-access-token"},
		{"https://bitbucket.org/acme/topics.git", "", "x-token-auth"},
		{"https://TOKEN@Bitbucket.org:443/acme/topics.git", "", "x-token-auth"},
		{"https://ann:TOKEN@bitbucket.org/acme/topics.git", "", "ann"},
		{"https://bitbucket.org/acme/topics.git", "ann", "ann"},
	} {
		r, err := New(Config{URL: c.url, Username: c.configured})
		if err != nil {
			t.Fatal(err)
		}
		if got := r.dialer.(*httpDialer).username; got != c.want {
			t.Errorf("%s signs in as %s, want %s", c.url, got, c.want)
		}
	}
}
