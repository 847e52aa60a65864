package remote

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

var (
	// ErrRefused says that the server will not give an object that was asked for by its ID.
	ErrRefused = errors.New("the server does not give that object")
	// ErrAbsent is a refusal which also says that no ref leads to the object.
	ErrAbsent = errors.New("the server does not have that object")
)

// An Order asks for all that Wants reach and Haves do not.
type Order struct {
	Wants, Haves []plumbing.Hash
	// Edge holds the commits whose parents we may lack.
	Edge []plumbing.Hash
	// Depth is the most commits to go back, counting the wanted one. Zero is no limit.
	Depth int
}

// CanCut says whether an Order may have an Edge and a Depth.
func (s *Session) CanCut() bool { return s.offers("shallow") }

// MayWant says whether an object may be asked for. The server can still refuse.
func (s *Session) MayWant(id plumbing.Hash) bool {
	return !s.tips[id].IsZero() || s.GivesByID() || s.offers("allow-tip-sha1-in-want")
}

// GivesByID says that the server is likely to give any commit in a ref's history. If not, Refs holds every ref.
func (s *Session) GivesByID() bool { return s.v2 || s.offers("allow-reachable-sha1-in-want") }

// Download writes a pack, which may have deltas on what Haves reach. An error
// from pack is returned as it is.
func (s *Session) Download(order Order, pack io.Writer) error {
	out := &writeErrors{Writer: pack}
	// Version 2 would take another, but Git's process remembers where it cut the history, and then sends too much.
	err := s.ask(s.encode(order), true, func(from reply) error {
		if err := from.skipToPack(); err != nil {
			return err
		}
		size, err := io.Copy(out, s.payload(from))
		if err == nil && size == 0 {
			return errors.New("the server sent no pack")
		}
		return err
	})
	if out.err != nil || err == nil {
		return out.err
	}
	return s.classify(err, order)
}

// encode says "done" at once: we know what we have, so there is nothing to negotiate.
func (s *Session) encode(order Order) []byte {
	r, capabilities := new(request), ""
	if s.v2 {
		r = newCommand("fetch")
		for _, option := range []string{"thin-pack", "ofs-delta", "no-progress"} {
			r.line("%s", option)
		}
	} else {
		// Azure DevOps serves no client without multi_ack.
		acks := cmp.Or(s.among("multi_ack_detailed"), "multi_ack")
		capabilities = " " + s.among(acks, "side-band-64k", "thin-pack", "ofs-delta", "no-progress", "shallow")
	}
	for _, id := range order.Wants {
		r.line("want %s%s", cmp.Or(s.tips[id], id), capabilities)
		capabilities = ""
	}
	for _, id := range order.Edge {
		r.line("shallow %s", id)
	}
	if order.Depth > 0 {
		r.line("deepen %d", order.Depth)
	}
	if !s.v2 {
		r.WriteString(flush)
	}
	for _, id := range order.Haves {
		r.line("have %s", id)
	}
	if r.line("done"); s.v2 {
		r.WriteString(flush)
	}
	return r.Bytes()
}

// Git and Azure DevOps each have words for an object that they cannot find, and JGit for one that it will not give.
var refusedObject = regexp.MustCompile(`(not our ref |TF401035: The object '|want )([0-9a-f]{40})`)

// classify marks a failure as a refusal only if the server names a wanted object in it.
func (s *Session) classify(err error, order Order) error {
	said := refusedObject.FindStringSubmatch(err.Error())
	switch {
	case said == nil || !slices.Contains(order.Wants, plumbing.NewHash(said[2])):
		return err
	case strings.HasPrefix(said[1], "TF"), strings.HasPrefix(said[1], "not") && s.GivesByID():
		return refusal{err, []error{ErrRefused, ErrAbsent}}
	}
	return refusal{err, []error{ErrRefused}}
}

type refusal struct {
	error
	kinds []error
}

func (r refusal) Unwrap() []error { return r.kinds }

// writeErrors tells a failed write from a failed read in a copy.
type writeErrors struct {
	io.Writer
	err error
}

func (w *writeErrors) Write(p []byte) (n int, err error) {
	n, w.err = w.Writer.Write(p)
	return n, w.err
}
