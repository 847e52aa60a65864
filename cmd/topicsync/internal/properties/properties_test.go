package properties

import (
	"slices"
	"strings"
	"testing"
)

func TestSyntax(t *testing.T) {
	for text, want := range map[string]entry{
		"k=v":                              {"v", 1},
		"  k : v  ":                        {"v", 1},
		"k v=w":                            {"v=w", 1},
		"# k=no \\\r\n! k=no\rk=v\r\n":     {"v", 3},
		"\nk=a\\\n   b\\\n#c":              {"ab#c", 2},
		"k=old\nk=C:\\\\certs\\\\\nnext=1": {`C:\certs\`, 2},
		`k=\u00e9\ud83d\ude00\=\tx`:        {"é😀=\tx", 1},
		`k=last\`:                          {"last", 1},
		"k":                                {"", 1},
	} {
		if got := parse(text)["k"]; got != want {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}

const scram = "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\n"

func sourceOf(text *string, hidden *[]string) Source {
	return Source{
		File: "client.properties", Read: func(string) (string, error) { return *text, nil },
		Hide: func(secret string) { *hidden = append(*hidden, secret) },
	}
}

func TestSecretsAreHiddenAndReadAgain(t *testing.T) {
	text := scram + "bootstrap.servers=SASL_SSL://a:1, b:2\nacks=all\nsasl.jaas.config=a.B required username=me password='first';"
	var hidden []string
	client, problems := sourceOf(&text, &hidden).Load()
	if len(problems) > 0 || client.TLS == nil || client.SASL.Username != "me" || !slices.Equal(client.Brokers, []string{"a:1", "b:2"}) {
		t.Fatalf("got %+v and %v", client, problems)
	}
	text = strings.Replace(text, "first", "second", 1)
	if password, err := client.SASL.Password(); password != "second" || !slices.Equal(hidden, []string{"first", "second"}) {
		t.Errorf("the password is %q (%v), and %q are hidden", password, err, hidden)
	}
}

func TestProblemsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nsecurity.protocol=TLS":                                                    ":2: security.protocol must be",
		"sasl.mechanism=PLAIN\nsasl.jaas.config=x":                                   ":2: sasl.jaas.config has no effect",
		"security.protocol=SSL\nssl.keystore.type=PKCS11":                            ":2: ssl.keystore.type is not supported",
		"security.protocol=SSL\nssl.cipher.suites=a":                                 ":2: ssl.cipher.suites is not supported",
		"security.protocol=SSL\nssl.truststore.location=gone.jks":                    `:2: ssl.truststore.location names "gone.jks"`,
		"security.protocol=SSL\nssl.key.password=${file:/hunter2:key}":               ":2: ssl.key.password uses a config provider",
		"security.protocol=SSL\nssl.endpoint.identification.algorithm=":              ":2: ssl.endpoint.identification.algorithm is empty",
		scram + `sasl.jaas.config=a.B required password="hunter2`:                    ":3: sasl.jaas.config cannot be read",
		scram + `sasl.jaas.config=a.B required password="hunter2";`:                  ":3: sasl.jaas.config option username is missing",
		scram + "sasl.login.callback.handler.class=com.example.Vault":                ":3: sasl.login.callback.handler.class names a Java class",
		"security.protocol=SASL_SSL\nsasl.jaas.config=a.B required principal=\"a\";": ":2: sasl.jaas.config option keyTab is missing",
	} {
		_, problems := sourceOf(&text, new([]string)).Load()
		if len(problems) != 1 || !strings.HasPrefix(problems[0].String(), "client.properties"+want) || strings.Contains(problems[0].Message, "hunter2") {
			t.Errorf("%q gives %v, want %q", text, problems, want)
		}
	}
}
