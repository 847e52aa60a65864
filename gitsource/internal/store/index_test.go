package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"topicsync/gitsource/internal/gittest"
)

// packed returns a pack with chains of deltas, and Git's own index of it.
func packed(t testing.TB, options ...string) (pack, index []byte) {
	repo, text := gittest.New(t), strings.Repeat("a line that every version has\n", 20)
	for version := range 6 {
		text += fmt.Sprintln("and version", version, strings.Repeat(fmt.Sprint(version), 40))
		repo.Commit("main", map[string]string{"file": text})
	}
	stem := filepath.Join(t.TempDir(), "pack")
	stem += "-" + repo.Pipe("main\n", append([]string{"pack-objects", "--quiet", "--revs"}, append(options, stem)...)...)
	if !strings.Contains(repo.Git("verify-pack", "--verbose", stem+".idx"), "chain length") {
		t.Fatal("the pack has no deltas")
	}
	pack, errPack := os.ReadFile(stem + ".pack")
	index, errIndex := os.ReadFile(stem + ".idx")
	if errPack != nil || errIndex != nil {
		t.Fatal(errPack, errIndex)
	}
	return pack, index
}

func indexOf(t testing.TB, data []byte) (*idxfile.MemoryIndex, error) {
	file, err := os.CreateTemp("", "pack")
	if err == nil {
		defer os.Remove(file.Name())
		defer file.Close()
		_, err = file.Write(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	var pack Pack
	err = buildIndex(&pack, file, func(plumbing.Hash) (Object, error) { return Object{}, ErrMissing })
	return pack.index, err
}

func TestIndexIsGitsOwn(t *testing.T) {
	for name, options := range map[string][]string{"bases by offset": {"--delta-base-offset"}, "bases by ID": nil} {
		pack, want := packed(t, options...)
		index, err := indexOf(t, pack)
		var got bytes.Buffer
		if err == nil {
			_, err = idxfile.NewEncoder(&got).Encode(index)
		}
		if err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: the index is not Git's: %v", name, err)
		}
	}
}

func TestACutOrChangedPackIsRefused(t *testing.T) {
	pack, _ := packed(t, "--delta-base-offset")
	for at := range pack {
		changed := bytes.Clone(pack)
		changed[at] ^= 0x11
		for how, damaged := range map[string][]byte{"cut": pack[:at], "changed": changed} {
			if _, err := indexOf(t, damaged); err == nil {
				t.Fatalf("it was taken though %s at byte %d", how, at)
			}
		}
	}
}
