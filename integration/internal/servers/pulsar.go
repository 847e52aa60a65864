package servers

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The variables that name a Pulsar which already runs.
const (
	EnvPulsarURL   = "TOPICSYNC_TEST_PULSAR_URL"
	EnvPulsarToken = "TOPICSYNC_TEST_PULSAR_TOKEN" // a superuser's
)

// PulsarCluster is the name of the one cluster that a started Pulsar has.
const PulsarCluster = "standalone"

const pulsarVersion = "4.2.4"

// Pulsar's own POM names two more repositories, which nothing here needs.
const pulsarPOM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>topicsync</groupId>
  <artifactId>pulsar</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <repositories>
    <repository><id>confluent</id><url>https://packages.confluent.io/maven/</url><releases><enabled>false</enabled></releases><snapshots><enabled>false</enabled></snapshots></repository>
    <repository><id>maven.restlet.org</id><url>https://maven.restlet.talend.com</url><releases><enabled>false</enabled></releases><snapshots><enabled>false</enabled></snapshots></repository>
  </repositories>
  <dependencyManagement><dependencies>
    <dependency><groupId>org.apache.pulsar</groupId><artifactId>pulsar</artifactId><version>` + pulsarVersion + `</version><type>pom</type><scope>import</scope></dependency>
  </dependencies></dependencyManagement>
  <dependencies>
    <dependency>
      <groupId>org.apache.pulsar</groupId><artifactId>pulsar-broker</artifactId><version>` + pulsarVersion + `</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>jetcd-core-shaded</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
`

// Idle deletion runs every second, and only where a policy turns it on.
const pulsarConfig = `clusterName=` + PulsarCluster + `
bindAddress=127.0.0.1
advertisedAddress=127.0.0.1
listeningInterface=lo
allowLoopback=true
webServicePort=%s
brokerServicePort=%s
managedLedgerDefaultEnsembleSize=1
managedLedgerDefaultWriteQuorum=1
managedLedgerDefaultAckQuorum=1
systemTopicEnabled=true
topicLevelPoliciesEnabled=true
brokerDeleteInactiveTopicsEnabled=true
brokerDeleteInactiveTopicsFrequencySeconds=1
brokerDeleteInactiveTopicsMaxInactiveDurationSeconds=86400
loadBalancerEnabled=false
loadManagerClassName=org.apache.pulsar.broker.loadbalance.NoopLoadManager
journalSyncData=false
diskUsageThreshold=0.99
diskUsageWarnThreshold=0.99
authenticationEnabled=true
authorizationEnabled=true
authenticationProviders=org.apache.pulsar.broker.authentication.AuthenticationProviderToken
tokenSecretKey=data:;base64,%s
superUserRoles=admin
brokerClientAuthenticationPlugin=org.apache.pulsar.client.impl.auth.AuthenticationToken
brokerClientAuthenticationParameters=token:%s
`

// PulsarOptions describes a server. The zero value is a small one.
type PulsarOptions struct {
	Heap string // as for -Xmx; 512m by default
}

// Pulsar is a standalone Apache Pulsar that asks for a token.
type Pulsar struct {
	URL   string // of the admin API, without a trailing slash
	Token string // a superuser's

	key    []byte
	dir    string
	daemon *daemon // nil for a server that was already running
}

// PulsarFromEnv returns the server that EnvPulsarURL names, or nil if it is unset.
func PulsarFromEnv() *Pulsar {
	if url := os.Getenv(EnvPulsarURL); url != "" {
		return &Pulsar{URL: strings.TrimSuffix(url, "/"), Token: os.Getenv(EnvPulsarToken)}
	}
	return nil
}

// StartPulsar starts a new, empty server and waits until it serves.
func StartPulsar(ctx context.Context, options PulsarOptions) (*Pulsar, error) {
	app, err := fetchJavaApp(ctx, "pulsar-"+pulsarVersion, pulsarPOM)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "topicsync-pulsar-")
	if err != nil {
		return nil, err
	}
	p := &Pulsar{dir: dir, key: []byte(rand.Text() + rand.Text())}
	p.Token = p.TokenOf("admin")
	p.daemon = &daemon{
		name: "Pulsar", log: filepath.Join(dir, "server.log"), ready: p.serving,
		command: func() *exec.Cmd { return p.command(app, options) },
	}
	if err = p.configure(); err == nil {
		err = p.daemon.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pulsar) configFile() string { return filepath.Join(p.dir, "standalone.conf") }

func (p *Pulsar) configure() error {
	web, errWeb := FreeAddress()
	binary, errBinary := FreeAddress()
	if err := errors.Join(errWeb, errBinary); err != nil {
		return err
	}
	p.URL = "http://" + web
	_, webPort, _ := net.SplitHostPort(web)
	_, binaryPort, _ := net.SplitHostPort(binary)
	return writeFile(p.configFile(), fmt.Sprintf(pulsarConfig, webPort, binaryPort, base64.StdEncoding.EncodeToString(p.key), p.Token))
}

func (p *Pulsar) command(app javaApp, options PulsarOptions) *exec.Cmd {
	flags := []string{
		"-Xmx" + cmp.Or(options.Heap, "512m"), "-XX:MaxDirectMemorySize=512m", "-Djava.net.preferIPv4Stack=true",
		"-Dio.netty.tryReflectionSetAccessible=true", "-Dpulsar.config.file=" + p.configFile(),
	}
	for _, opened := range []string{
		"java.base/java.io", "java.base/java.util.zip", "java.base/java.nio", "java.base/jdk.internal.misc", "java.base/sun.net",
		"java.base/jdk.internal.platform", "java.management/sun.management", "jdk.management/com.sun.management.internal",
	} {
		flags = append(flags, "--add-opens", opened+"=ALL-UNNAMED")
	}
	cmd := app.command(context.Background(), flags, "org.apache.pulsar.PulsarStandaloneStarter", "--no-functions-worker", "--no-stream-storage",
		"--metadata-dir", filepath.Join(p.dir, "meta"), "--bookkeeper-dir", filepath.Join(p.dir, "bk"))
	cmd.Dir = p.dir
	return cmd
}

// TokenOf returns a token for a role. It needs a server that StartPulsar started.
func (p *Pulsar) TokenOf(role string) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := encode([]byte(`{"alg":"HS256"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q}`, role))
	mac := hmac.New(sha256.New, p.key)
	mac.Write([]byte(claims))
	return claims + "." + encode(mac.Sum(nil))
}

// serving reports whether the last of the namespaces that Pulsar makes at start is there.
func (p *Pulsar) serving(ctx context.Context) bool {
	answer, err := p.Admin(ctx, http.MethodGet, "namespaces/pulsar", "")
	return err == nil && strings.Contains(answer, "pulsar/system")
}

// Admin calls a path below /admin/v2 as the superuser. The body is JSON, or empty.
func (p *Pulsar) Admin(ctx context.Context, method, path, body string) (string, error) {
	return p.call(ctx, method, "/admin/v2/"+path, body)
}

func (p *Pulsar) call(ctx context.Context, method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, p.URL+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+p.Token)
	request.Header.Set("Content-Type", "application/json")
	answer, err := send(request)
	return string(answer), err
}

// Env returns the NAME=value pairs from which PulsarFromEnv finds this server.
func (p *Pulsar) Env() []string {
	return []string{EnvPulsarURL + "=" + p.URL, EnvPulsarToken + "=" + p.Token}
}

// Close kills the server and removes its data. It leaves alone a server that was already running.
func (p *Pulsar) Close() error {
	if p.daemon != nil {
		p.daemon.kill()
	}
	return os.RemoveAll(p.dir)
}

// Produce publishes one message to a topic, given as persistent/tenant/namespace/topic.
func (p *Pulsar) Produce(ctx context.Context, topic string) error {
	_, err := p.call(ctx, http.MethodPost, "/topics/"+topic, `{"messages":[{"payload":"unread"}]}`)
	return err
}
