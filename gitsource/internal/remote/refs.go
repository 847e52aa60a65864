package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// readAdvertisement learns what the server can do and, in version 0, all its refs.
func (s *Session) readAdvertisement(from reply) error {
	first, err := from.line()
	if err == nil && strings.HasPrefix(first, "# service=") {
		if _, err = from.line(); err == nil {
			first, err = from.line()
		}
	}
	if errors.Is(err, io.EOF) {
		return errors.New("cannot open the repository")
	} else if err != nil {
		return err
	}
	if s.v2, s.offered = first == "version 2", nil; s.v2 {
		err = from.each(s.addCapability)
	} else if s.forgetRefs(); first != "" { // an old server says no more of an empty repository
		err = s.readAllRefs(first, from)
	}
	if s.offers("object-format=sha256") {
		return errors.New("only SHA-1 repositories are supported")
	} else if err != nil {
		return fmt.Errorf("the list of branches is unreadable: %w", err)
	}
	return nil
}

func (s *Session) addCapability(line string) error {
	if features, ok := strings.CutPrefix(line, "fetch="); ok {
		line = features
	}
	s.offered = append(s.offered, strings.Fields(line)...)
	return nil
}

func (s *Session) readAllRefs(first string, from reply) error {
	first, capabilities, _ := strings.Cut(first, "\x00")
	s.offered = strings.Fields(capabilities)
	for _, capability := range s.offered {
		if branch, ok := strings.CutPrefix(capability, "symref=HEAD:refs/heads/"); ok {
			s.DefaultBranch = branch
		}
	}
	if err := s.addRef(first); err != nil {
		return err
	}
	return from.each(s.addRef)
}

// List makes Refs hold those whose names have one of the prefixes, as of one
// moment. It may hold others: a server that speaks version 0 has sent them all.
func (s *Session) List(prefixes ...string) error {
	if !s.v2 {
		return nil
	}
	command := newCommand("ls-refs")
	command.line("symrefs")
	command.line("peel")
	for _, prefix := range prefixes {
		command.line("ref-prefix %s", prefix)
	}
	command.WriteString(flush)
	s.forgetRefs()
	return s.ask(command.Bytes(), false, func(from reply) error { return from.each(s.addRef) })
}

func (s *Session) forgetRefs() {
	s.Refs, s.tips, s.DefaultBranch = map[string]plumbing.Hash{}, map[plumbing.Hash]plumbing.Hash{}, ""
}

// addRef reads a line of either version.
func (s *Session) addRef(line string) error {
	words := strings.Split(line, " ")
	switch {
	case words[0] == "shallow": // the server itself lacks history
		return nil
	case len(words) < 2 || !plumbing.IsHash(words[0]):
		return fmt.Errorf("%q is not a ref", line)
	}
	id := plumbing.NewHash(words[0])
	if name, peeled := strings.CutSuffix(words[1], "^{}"); peeled {
		s.peel(name, id)
		return nil
	}
	s.Refs[words[1]], s.tips[id] = id, id
	for _, attribute := range words[2:] {
		if target, ok := strings.CutPrefix(attribute, "peeled:"); ok {
			s.peel(words[1], plumbing.NewHash(target))
		} else if branch, ok := strings.CutPrefix(attribute, "symref-target:refs/heads/"); ok && words[1] == "HEAD" {
			s.DefaultBranch = branch
		}
	}
	return nil
}

// peel notes what an annotated tag points at. An empty repository has such a line for no ref.
func (s *Session) peel(name string, target plumbing.Hash) {
	if tag, ok := s.Refs[name]; ok {
		s.Refs[name], s.tips[target] = target, cmp.Or(s.tips[target], tag)
	}
}

// Tip returns what one ref points at, or zero if there is no such ref.
func (r *Remote) Tip(ctx context.Context, ref string) (tip plumbing.Hash, err error) {
	err = r.Fetch(ctx, func(s *Session) error {
		err := s.List(ref)
		tip = s.Refs[ref]
		return err
	})
	return tip, err
}

func (s *Session) offers(capability string) bool { return slices.Contains(s.offered, capability) }

// among returns those of the capabilities that the server offers.
func (s *Session) among(capabilities ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(capabilities), func(c string) bool { return !s.offers(c) }), " ")
}
