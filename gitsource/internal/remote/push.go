package remote

import (
	"context"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

// manyRefs is where a server's list of refs is worth avoiding.
const manyRefs = 1000

var pushCapabilities = []string{"report-status", "side-band-64k"}

// OpenPush starts a session that can Update, and whose Refs has the ref if it exists.
//
// Pushes have no version 2, so the server starts each with a list of all its
// refs. Over HTTP, a list that was long once is not asked for again.
func (r *Remote) OpenPush(ctx context.Context, ref string) (*Session, error) {
	if !r.has(speaksV2 | crowded) {
		s := r.newSession(ctx, receivePack)
		if err := s.connect(); err != nil {
			s.Close()
			return nil, err
		}
		r.note(crowded, s.atHome() && len(s.Refs) > manyRefs && s.offers(pushCapabilities[0]) && s.offers(pushCapabilities[1]))
		return s, nil
	}
	tip, err := r.Tip(ctx, ref)
	if err != nil {
		return nil, err
	}
	s := r.newSession(ctx, receivePack)
	if err := s.resume(pushCapabilities...); err != nil {
		s.Close()
		return nil, err
	}
	s.Refs[ref], s.unlisted = tip, true
	return s, nil
}

// Update moves a ref, which the server does only if it is still at from. A zero
// hash stands for a ref that does not exist. A deletion takes no pack.
func (s *Session) Update(ref string, from, to plumbing.Hash, pack []byte) error {
	var r request
	r.line("%s %s %s\x00 %s", from, to, ref, s.among(pushCapabilities...))
	r.WriteString(flush)
	r.Write(pack)
	err := s.ask(r.Bytes(), true, func(answer reply) error {
		s.unlisted = false
		payload, report := s.payload(answer), packp.NewReportStatus()
		if err := report.Decode(payload); err != nil {
			return err
		}
		// A forge learns of the push from hooks that run after the report. Hanging up could kill them.
		_, _ = io.Copy(io.Discard, payload)
		return report.Error()
	})
	if err == nil || !s.unlisted {
		return err
	}
	// The request itself was turned down, which a server may do if the list was skipped.
	if s.unlisted = false; s.connect() != nil || s.Refs[ref] != from {
		return err
	}
	return s.Update(ref, from, to, pack)
}
