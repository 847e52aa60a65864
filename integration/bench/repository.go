package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"os/exec"
	"time"

	"topicsync/integration/bench/internal/floor"
)

// filesPerFolder keeps the large cluster in one folder, the harder case for a reader.
const filesPerFolder = 10_000

// repository is a local bare repository with a file for each topic.
type repository struct {
	dir     string
	commits int
}

func newRepository(ctx context.Context, dir string) (*repository, error) {
	return &repository{dir: dir}, git(ctx, nil, "init", "--quiet", "--bare", "--initial-branch=main", dir)
}

// define commits the first so many topics, with the given value for floor.Varied.
func (r *repository) define(ctx context.Context, count int, value string) error {
	return r.commit(ctx, func(stream io.Writer) {
		for path, text := range definitions(count, value) {
			importFile(stream, path, text)
		}
	})
}

// definitions yields the path and text of each of the first so many topics.
func definitions(count int, value string) iter.Seq2[string, string] {
	return func(yield func(path, text string) bool) {
		for i, name := range floor.Names(count) {
			text := fmt.Sprintf("kind: Topic\nname: %s\npartitions: 1\nreplicationFactor: 1\nconfig:\n", name)
			for _, setting := range floor.Settings(value) {
				text += fmt.Sprintf("  %s: %s\n", setting[0], setting[1])
			}
			if !yield(fmt.Sprintf("topics-%d/%s.yaml", i/filesPerFolder, name), text) {
				return
			}
		}
	}
}

func importFile(stream io.Writer, path, text string) {
	fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(text), text)
}

// commit makes one commit of what changes writes, in the language of git fast-import.
func (r *repository) commit(ctx context.Context, changes func(stream io.Writer)) error {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter bench <bench@localhost> %d +0000\ndata 7\nDefine\n", time.Now().Unix())
	if r.commits > 0 {
		stream.WriteString("from refs/heads/main^0\n")
	}
	r.commits++
	changes(&stream)
	return git(ctx, stream.Bytes(), "--git-dir", r.dir, "fast-import", "--quiet")
}

func git(ctx context.Context, input []byte, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Stdin = bytes.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %v: %w\n%s", args, err, output)
	}
	return nil
}
