package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"topicsync": main}) }

// TestScripts runs each script beside a broker of its own, at $BROKER.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUpScript,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"commit": commitAll, "kafka": useKafka, "await": await, "get": get},
	})
}

func setUpScript(env *testscript.Env) error {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		return err
	}
	env.Defer(cluster.Close)
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	if err != nil {
		return err
	}
	env.Defer(admin.Close)
	env.Values["admin"] = admin
	env.Setenv("BROKER", cluster.ListenAddrs()[0])
	env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env.Setenv("GIT_"+role+"_NAME", "Tester")
		env.Setenv("GIT_"+role+"_EMAIL", "tester@example.invalid")
	}
	return nil
}

// commit commits everything in the folder "repo", making it a repository if need be.
func commitAll(ts *testscript.TestScript, _ bool, _ []string) {
	for _, args := range []string{"init -q", "symbolic-ref HEAD refs/heads/main", "add .", "commit -qm change"} {
		ts.Check(ts.Exec("git", strings.Fields("-C repo "+args)...))
	}
}

// kafka create|set|show TOPIC [KEY VALUE] does what a person with Kafka's tools would.
func useKafka(ts *testscript.TestScript, _ bool, args []string) {
	admin, ctx, topic := ts.Value("admin").(*kadm.Client), context.Background(), args[1]
	switch args[0] {
	case "create":
		_, err := admin.CreateTopic(ctx, 2, 1, map[string]*string{args[2]: &args[3]}, topic)
		ts.Check(err)
	case "set":
		results, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: args[2], Value: &args[3]}}, topic)
		ts.Check(err)
		ts.Check(results[0].Err)
	case "show":
		results, err := admin.DescribeTopicConfigs(ctx, topic)
		ts.Check(err)
		fmt.Fprintf(ts.Stdout(), "exists=%t\n", results[0].Err == nil)
		for _, setting := range results[0].Configs {
			fmt.Fprintf(ts.Stdout(), "%s=%s\n", setting.Key, setting.MaybeValue())
		}
	default:
		ts.Fatalf("unknown: kafka %s", args[0])
	}
}

// await FILE PATTERN waits for a match, and puts its last group in $MATCH.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[1])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if match := pattern.FindStringSubmatch(ts.ReadFile(args[0])); match != nil {
			ts.Setenv("MATCH", match[len(match)-1])
			return
		}
	}
	ts.Fatalf("no match for %s in:\n%s", args[1], ts.ReadFile(args[0]))
}

// get URL prints the status and the body.
func get(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(args[0])
	ts.Check(err)
	defer response.Body.Close()
	fmt.Fprintln(ts.Stdout(), response.Status)
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}
