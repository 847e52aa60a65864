package servers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	javaAdvice  = "Install Java 17 or later: apt install default-jre-headless, or brew install openjdk."
	mavenAdvice = "Install Maven, which fetches the brokers: apt install maven, or brew install maven."
)

// quickStart trades peak speed for start-up time and fewer threads.
var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.awt.headless=true"}

// A javaApp is a set of jars and the Java that runs them.
type javaApp struct {
	java string
	lib  string
	// flags are for each of its commands.
	flags []string
}

// fetchJavaApp has Maven copy the dependencies of pom into the cache.
func fetchJavaApp(ctx context.Context, name, pom string) (javaApp, error) {
	java, err := findProgram(javaAdvice, "java")
	if err != nil {
		return javaApp{}, err
	}
	digest := sha256.Sum256([]byte(pom))
	dir, err := cached(ctx, fmt.Sprintf("%s-%x", name, digest[:4]), func(ctx context.Context, dir string) error {
		return copyDependencies(ctx, dir, pom)
	})
	return javaApp{java: java, lib: filepath.Join(dir, "lib")}, err
}

func copyDependencies(ctx context.Context, dir, pom string) error {
	mvn, err := findProgram(mavenAdvice, "mvn")
	if err != nil {
		return err
	}
	if err := writeFile(filepath.Join(dir, "pom.xml"), pom); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, mvn, "--batch-mode", "--quiet", "dependency:copy-dependencies",
		"-DoutputDirectory=lib", "-DincludeScope=runtime", "-Dmdep.prependGroupId=true")
	cmd.Dir = dir
	_, err = output(cmd)
	return err
}

// withClassArchive returns the app with its classes parsed and verified once
// for all, which halves each start. rehearse runs it until it exits cleanly.
func (a javaApp) withClassArchive(ctx context.Context, rehearse func(context.Context, javaApp) error) (javaApp, error) {
	version, err := output(exec.CommandContext(ctx, a.java, "-version"))
	if err != nil {
		return a, err
	}
	const archive = "classes.jsa"
	digest := sha256.Sum256([]byte(version + a.lib))
	dir, err := cached(ctx, fmt.Sprintf("classes-%x", digest[:4]), func(ctx context.Context, dir string) error {
		recording := a
		recording.flags = []string{"-XX:ArchiveClassesAtExit=" + filepath.Join(dir, archive)}
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		_ = rehearse(ctx, recording) // not every Java can make an archive, and any other fault shows at the real start
		return ctx.Err()
	})
	a.flags = []string{"-XX:SharedArchiveFile=" + filepath.Join(dir, archive)}
	return a, err
}

func (a javaApp) command(ctx context.Context, flags []string, class string, args ...string) *exec.Cmd {
	classpath := []string{"-cp", filepath.Join(a.lib, "*"), class}
	return exec.CommandContext(ctx, a.java, slices.Concat(quickStart, a.flags, flags, classpath, args)...)
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
