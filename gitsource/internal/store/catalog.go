package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

const (
	catalogFile = "catalog"
	// shallowMark goes before the checksum if history is missing, so that a
	// release which takes all history to be there sees damage.
	shallowMark = "shallow "
)

// Refs is the branches that were last seen.
type Refs struct {
	Tracked string            `json:"tracked"`
	Tips    map[string]string `json:"tips"`
	// Habits is what was learned of the server.
	Habits uint32 `json:"habits,omitempty"`
}

// The catalog names every pack, so that a lost one is damage and not absent objects.
type catalog struct {
	Refs  Refs     `json:"refs"`
	Packs []string `json:"packs"`
	Heads []string `json:"heads,omitempty"`
	Edge  []string `json:"edge,omitempty"`
}

// Load opens what an earlier process saved. A new store gives zero Refs.
func (s *Store) Load() (Refs, error) {
	dir, err := s.slot.claim()
	if err != nil {
		return Refs{}, err
	}
	saved, err := readCatalog(filepath.Join(dir, catalogFile))
	if err != nil {
		return Refs{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	packs := make([]*Pack, len(saved.Packs))
	var opening errgroup.Group
	opening.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range saved.Packs {
		opening.Go(func() (err error) {
			packs[i], err = openPack(dir, name)
			return err
		})
	}
	err = opening.Wait()
	for _, pack := range packs {
		if pack != nil {
			s.packs = append(s.packs, pack)
		}
	}
	if err != nil {
		return Refs{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err := s.loadHistory(saved); err != nil {
		return Refs{}, err
	}
	removeLeftovers(dir, saved.Packs)
	return saved.Refs, nil
}

func (s *Store) loadHistory(saved catalog) error {
	if len(saved.Edge) > 0 && !s.shallow {
		return errors.New("the cache lacks a part of the history")
	}
	if saved.Heads == nil {
		saved.Heads = slices.Sorted(maps.Values(saved.Refs.Tips))
	}
	for _, head := range saved.Heads {
		s.heads = append(s.heads, plumbing.NewHash(head))
	}
	s.edge = ancestry{}
	for _, name := range saved.Edge {
		id := plumbing.NewHash(name)
		commit, err := s.Get(id, maxObject)
		if err != nil {
			return err
		}
		s.edge.note(id, commit)
	}
	return nil
}

func readCatalog(path string) (saved catalog, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	} else if err != nil {
		return saved, err
	}
	sum, body, _ := strings.Cut(string(text), "\n")
	if strings.TrimPrefix(sum, shallowMark) != checksum([]byte(body)) {
		return saved, errors.New("the catalog does not match its checksum")
	}
	err = json.Unmarshal([]byte(body), &saved)
	return saved, err
}

// removeLeftovers removes what a killed process was writing.
func removeLeftovers(dir string, packs []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), ".")
		if entry.Name() != catalogFile && !slices.Contains(packs, name) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// Save keeps the refs and the present packs for the next process.
func (s *Store) Save(refs Refs) error {
	dir, err := s.writableDir()
	if err != nil {
		return err
	}
	saved := catalog{Refs: refs, Heads: names(s.heads), Edge: names(s.Edge())}
	for _, pack := range s.packs {
		saved.Packs = append(saved.Packs, pack.name)
	}
	body, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	path, sum := filepath.Join(dir, catalogFile), checksum(body)
	if len(s.edge) > 0 {
		sum = shallowMark + sum
	}
	if err = os.WriteFile(path+".new", append([]byte(sum+"\n"), body...), 0o600); err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		return writeError(dir, err)
	}
	return nil
}

func names(ids []plumbing.Hash) (all []string) {
	for _, id := range ids {
		all = append(all, id.String())
	}
	return all
}

func checksum(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}
