package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"topicsync/gitsource/internal/web"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

// Session is a talk with one of the server's two services.
type Session struct {
	// Refs maps full names to objects. An annotated tag stands for what it points at.
	Refs map[string]plumbing.Hash
	// DefaultBranch is the branch that HEAD names, if the server says.
	DefaultBranch string
	// tips maps each object that a ref leads straight to, to the ID to ask for it by.
	tips map[plumbing.Hash]plumbing.Hash

	remote  *Remote
	service string
	v2      bool
	offered []string
	// unlisted says that a push has skipped the list of refs, and had no answer yet.
	unlisted bool

	conn    connection
	watch   *watchdog
	remarks remarks
}

// Fetch runs work in a session that can List and Download. If that fails, it is
// run once more: the server may have changed its habits, or a branch its history.
func (r *Remote) Fetch(ctx context.Context, work func(*Session) error) error {
	for attempt := 1; ; attempt++ {
		s := r.newSession(ctx, uploadPack)
		if err := s.startFetching(); err != nil {
			s.Close()
			return err
		}
		err := work(s)
		s.Close()
		if err == nil || attempt == 2 || ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		r.note(speaksV2, false)
	}
}

func (r *Remote) newSession(ctx context.Context, service string) *Session {
	return &Session{remote: r, service: service, watch: newWatchdog(ctx, r.timeout)}
}

func (s *Session) startFetching() error {
	if s.v2 = s.remote.has(speaksV2); s.v2 {
		return s.resume("shallow")
	}
	err := s.connect()
	s.remote.note(speaksV2, err == nil && s.v2 && s.CanCut() && s.atHome())
	return err
}

func (s *Session) connect() error {
	defer s.watch.listen()()
	conn, err := s.remote.dialer.dial(s.watch.ctx, s.service)
	if err != nil {
		return cmp.Or(context.Cause(s.watch.ctx), err)
	}
	s.conn = conn
	return s.explain(s.readAdvertisement(s.reply(conn.advertisement())))
}

// ask sends a request, and has its reply read. Any after the last goes to a new process.
func (s *Session) ask(request []byte, last bool, read func(reply) error) error {
	if s.conn.spent() {
		s.conn.close()
		if err := s.connect(); err != nil {
			return err
		}
	}
	defer s.watch.listen()()
	s.remarks = remarks{}
	answer, err := s.conn.exchange(request, s.v2, last)
	if err == nil {
		err = read(s.reply(answer))
	}
	return s.explain(err)
}

func (s *Session) reply(from io.Reader) reply { return reply{bufio.NewReader(s.watch.reader(from))} }

// payload separates a reply's data from the server's remarks.
func (s *Session) payload(from reply) io.Reader {
	if !s.v2 && !s.offers("side-band-64k") {
		return from
	}
	demuxer := sideband.NewDemuxer(sideband.Sideband64k, from)
	demuxer.Progress = &s.remarks
	return demuxer
}

// Close ends the session.
func (s *Session) Close() {
	if s.watch.listen(); s.conn != nil {
		s.conn.close()
	}
	s.watch.stop()
}

// explain adds the server's own words to an error, and takes the secrets out.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(s.watch.ctx); cause != nil {
		return cause
	}
	message := err.Error()
	if said := strings.TrimSpace(s.remarks.String() + " " + s.conn.complaint()); said != "" {
		message += ": " + said
	}
	return errors.New(web.Quote(message, s.conn.secrets()...))
}

// remarks keeps the start of what a server says.
type remarks struct{ text []byte }

func (r *remarks) Write(p []byte) (int, error) {
	const limit = 16 << 10
	r.text = append(r.text, p[:min(len(p), limit-len(r.text))]...)
	return len(p), nil
}

func (r *remarks) String() string { return string(r.text) }
