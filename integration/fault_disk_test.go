package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

// damage rewrites the cache's files whose names have the suffix. Nil removes one.
func damage(t *testing.T, s *scenario.Scenario, suffix string, change func([]byte) []byte) {
	t.Helper()
	damaged := 0
	s.Must(filepath.WalkDir(s.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, suffix) {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || len(data) == 0 {
			return err
		}
		damaged++
		if data = change(data); data == nil {
			return os.Remove(path)
		}
		return os.WriteFile(path, data, 0o600)
	}))
	if damaged == 0 {
		t.Fatalf("the cache has no file that ends in %q", suffix)
	}
}

func TestDamagedCacheMendsItself(t *testing.T) {
	s := scenario.New(t)
	b := newBacklog(t, s)
	s.Sync()
	halve := func(data []byte) []byte { return data[:len(data)/2] }
	empty := func(data []byte) []byte { return data[:0] }
	remove := func([]byte) []byte { return nil }
	garble := func(data []byte) []byte {
		for i := 20; i < len(data); i += 37 {
			data[i] ^= 0x55
		}
		return data
	}
	for _, harm := range []struct {
		suffix string
		change func([]byte) []byte
	}{
		{".pack", halve}, {".pack", garble}, {".pack", remove}, {".idx", halve}, {".idx", garble},
		{"catalog", empty}, {"catalog", halve}, {"catalog", remove}, {"", garble}, {"", empty},
	} {
		damage(t, s, harm.suffix, harm.change)
		s.Sync().ExpectSummary(scenario.Summary{Drifted: 1, InSync: 1}).ExpectNoWrites()
	}

	// A controller that is running has to notice by itself.
	run := s.Run()
	for i, folder := range []string{filepath.Join(s.CacheDir, "git"), s.CacheDir} {
		s.AwaitFetches(2)
		s.Must(os.Rename(folder, filepath.Join(t.TempDir(), "gone")))
		size := fmt.Sprint(2_000_000 + i)
		s.Repo.Commit(b.committed.Definition(retaining("30d") + "  max.message.bytes: " + size + "\n"))
		run.Await("the commit to be applied", func() bool { return b.committed.Live().Config["max.message.bytes"] == size })
	}
	run.Stop()
	b.expectDone()
}

func TestFullDiskWritesNothing(t *testing.T) {
	s := scenario.New(t)
	disk := s.SmallDisk()
	b := newBacklog(t, s)

	disk.Fill()
	expectError(t, s.SyncFailing().ExpectNoWrites(), "cacheDir")

	disk.Free()
	b.expectDone()
}

func TestDiskFillsBetweenIntentAndResult(t *testing.T) {
	s := scenario.New(t)
	disk, relay := s.SmallDisk(), s.Relay()
	b := newBacklog(t, s)

	during := relay.Hold(brokerWrite, 1)
	job := s.Start("sync")
	during(func() {
		expectMidApply(t, s, true)
		disk.FillUnder(job)
	})
	// A push does not go through the cache, so the pass can finish.
	if code := job.Wait(); code != 0 || !strings.Contains(job.Output(), "could not cache") {
		t.Errorf("the pass exited %d, want 0 and a warning about the cache", code)
	}
	expectMidApply(t, s, false)
	expectError(t, s.SyncFailing().ExpectNoWrites(), "cacheDir")

	disk.Free()
	if writes := s.Watch(b.expectDone); !writes.None() {
		t.Errorf("with room again, passes wrote %+v, want nothing left to do", writes)
	}
}
