package servers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// EnvRegistry is the URL of an Apicurio Registry's Confluent API, if one already runs.
const EnvRegistry = "TOPICSYNC_TEST_REGISTRY"

// registryVersion is the last whose parts are on Maven Central. It is published as a library, which Quarkus makes a server of.
const registryVersion = "2.3.1.Final"

const registryPOM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>topicsync</groupId>
  <artifactId>registry</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
    <quarkus.index-dependency.app.group-id>io.apicurio</quarkus.index-dependency.app.group-id>
    <quarkus.index-dependency.app.artifact-id>apicurio-registry-app</quarkus.index-dependency.app.artifact-id>
  </properties>
  <dependencyManagement><dependencies>
    <dependency><groupId>io.apicurio</groupId><artifactId>apicurio-registry</artifactId><version>` + registryVersion + `</version><type>pom</type><scope>import</scope></dependency>
  </dependencies></dependencyManagement>
  <dependencies>
    <dependency>
      <groupId>io.apicurio</groupId><artifactId>apicurio-registry-app</artifactId><version>` + registryVersion + `</version>
      <exclusions>
        <exclusion><groupId>com.github.everit-org.json-schema</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>io.apicurio</groupId><artifactId>apicurio-common-app-components-config-index</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>com.github.erosb</groupId><artifactId>everit-json-schema</artifactId><version>1.14.1</version></dependency>
  </dependencies>
  <build><plugins>
    <plugin><groupId>io.quarkus</groupId><artifactId>quarkus-maven-plugin</artifactId><version>2.7.6.Final</version></plugin>
  </plugins></build>
</project>
`

// registrySettings shuts off the other repositories that Apicurio's POM names, which nothing here needs.
const registrySettings = `<settings><mirrors>
  <mirror><id>none</id><mirrorOf>external:*,!central</mirrorOf><url>file:///nonexistent</url></mirror>
</mirrors></settings>
`

// registryIndex stands in for the excluded index of settings that can be changed while it runs.
const registryIndex = `package topicsync;

import io.apicurio.common.apps.config.DynamicConfigPropertyList;

@javax.inject.Singleton
public class Index {
  @javax.enterprise.inject.Produces
  public DynamicConfigPropertyList none() { return new DynamicConfigPropertyList(java.util.List.of()); }
}
`

// Registry is an Apicurio Registry that keeps its data in memory.
type Registry struct {
	URL string // of its Confluent API, without a trailing slash

	// turn is held for each request that may write, since two at once can deadlock its database.
	turn   sync.Mutex
	dir    string
	daemon *daemon // nil for a server that was already running
}

// RegistryFromEnv returns the server that EnvRegistry names, or nil if it is unset.
func RegistryFromEnv() *Registry {
	if address := os.Getenv(EnvRegistry); address != "" {
		return &Registry{URL: strings.TrimSuffix(address, "/")}
	}
	return nil
}

// StartRegistry starts a new, empty server and waits until it serves.
func StartRegistry(ctx context.Context) (*Registry, error) {
	java, err := findProgram(javaAdvice, "java")
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(registryPOM + registryIndex))
	built, err := cached(ctx, fmt.Sprintf("apicurio-%s-%x", registryVersion, digest[:4]), buildRegistry)
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	r := &Registry{URL: "http://" + address + "/apis/ccompat/v6"}
	if r.dir, err = os.MkdirTemp("", "topicsync-registry-"); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	args := []string{"-Xmx256m", "-Dquarkus.http.host=" + host, "-Dquarkus.http.port=" + port, "-jar", filepath.Join(built, "target", "registry-1-runner.jar")}
	r.daemon = &daemon{
		name: "Apicurio Registry", log: filepath.Join(r.dir, "server.log"),
		ready: func(ctx context.Context) bool {
			_, err := r.Call(ctx, http.MethodGet, "subjects", "")
			return err == nil
		},
		command: func() *exec.Cmd {
			cmd := exec.Command(java, slices.Concat(quickStart, args)...)
			cmd.Dir = r.dir
			return cmd
		},
	}
	if err := r.daemon.start(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func buildRegistry(ctx context.Context, dir string) error {
	mvn, err := findProgram(mavenAdvice, "mvn")
	if err != nil {
		return err
	}
	for file, content := range map[string]string{"pom.xml": registryPOM, "settings.xml": registrySettings, "src/main/java/topicsync/Index.java": registryIndex} {
		if err := writeFile(filepath.Join(dir, file), content); err != nil {
			return err
		}
	}
	// Naming the goals spares the download of the other plugins that "package" runs.
	cmd := exec.CommandContext(ctx, mvn, "--batch-mode", "--quiet", "--global-settings", "settings.xml", "-Dmaven.artifact.threads=16", "compiler:compile", "jar:jar", "quarkus:build")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "MAVEN_OPTS="+strings.Join(quickStart, " ")+" "+os.Getenv("MAVEN_OPTS"))
	_, err = output(cmd)
	return err
}

// Call makes a request to a path below URL. The body is JSON, or empty.
func (r *Registry) Call(ctx context.Context, method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.URL+"/"+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	r.turn.Lock()
	defer r.turn.Unlock()
	answer, err := send(request)
	return string(answer), err
}

// ServeHTTP passes on a request for a path below URL's host. Clients that share the server go through it.
func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet {
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	httputil.NewSingleHostReverseProxy(&url.URL{Scheme: r.address().Scheme, Host: r.address().Host}).ServeHTTP(w, request)
}

// Path is what follows the host in URL.
func (r *Registry) Path() string { return r.address().Path }

func (r *Registry) address() *url.URL {
	address, _ := url.Parse(r.URL) // a bad one fails the first request
	return cmp.Or(address, &url.URL{})
}

// Close kills the server. It leaves alone one that was already running.
func (r *Registry) Close() error {
	if r.daemon != nil {
		r.daemon.kill()
	}
	return os.RemoveAll(r.dir)
}
