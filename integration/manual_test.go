package integration

import (
	"encoding/base64"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestGettingStartedWorksWordForWord(t *testing.T) {
	s := scenario.New(t, scenario.OwnKafka(servers.KafkaOptions{}))
	s.Named("legacy").Create(1, nil)
	page, err := os.ReadFile("../docs/getting-started.md")
	s.Must(err)
	var script strings.Builder
	// The first block is the reader's own addresses.
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)[1:] {
		if script.WriteString(block[1]); strings.Contains(block[1], "git push") {
			// Gitea takes a repository for empty until it has worked through the first push. No reader types that fast.
			script.WriteString("for try in $(seq 300); do topicsync doctor >/dev/null && break; sleep 1; done\n")
		}
	}
	owner, name := s.Gitea.Reviewer, s.ID+"-empty"
	s.Must(s.Gitea.API(t.Context(), owner, http.MethodPost, "/user/repos", map[string]any{"name": name, "private": true}, nil))

	out := s.Shell(script.String(),
		"BROKERS="+s.Kafka.Addresses[0], "REPO_URL="+s.Gitea.URL+"/"+owner.Name+"/"+name+".git", "FORGE=gitea", "GIT_TOKEN="+owner.Token,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(owner.Name+":"+owner.Token)))

	var pulls []struct{ Title string }
	s.Must(s.Gitea.API(t.Context(), owner, http.MethodGet, "/repos/"+owner.Name+"/"+name+"/pulls?sort=oldest", nil, &pulls))
	if len(pulls) != 2 || !strings.Contains(pulls[0].Title, "Adopt 1") || !strings.Contains(pulls[1].Title, "7d → 3d") {
		t.Errorf("the pull requests are %v, want a discovery and the drift", pulls)
	}
	if !strings.Contains(out, "outside Git") {
		t.Error("history does not show the hand change")
	}
}
