package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"topicsync/gitsource/internal/web"
)

const (
	uploadPack  = transport.UploadPackServiceName
	receivePack = transport.ReceivePackServiceName

	// maxTimeouts bounds a session with a server that trickles, in units of the timeout.
	maxTimeouts = 30
)

// Session is the remote's refs at one moment, and one chance to act on them.
type Session struct {
	// Refs maps full names to objects.
	Refs map[string]plumbing.Hash
	// Peeled maps the names of annotated tags to what they point at.
	Peeled map[string]plumbing.Hash
	// DefaultBranch is the branch that HEAD names, if the server says.
	DefaultBranch string

	offered *capability.List
	conn    connection
	watch   *watchdog
}

// OpenFetch starts a session that can Download.
func (r *Remote) OpenFetch(ctx context.Context) (*Session, error) { return r.open(ctx, uploadPack) }

// OpenPush starts a session that can Update.
func (r *Remote) OpenPush(ctx context.Context) (*Session, error) { return r.open(ctx, receivePack) }

func (r *Remote) open(ctx context.Context, service string) (*Session, error) {
	watch := newWatchdog(ctx, r.timeout)
	conn, err := r.dialer.dial(watch.ctx, service)
	if err != nil {
		defer watch.stop()
		if cause := context.Cause(watch.ctx); cause != nil {
			return nil, cause
		}
		return nil, err
	}
	s := &Session{conn: conn, watch: watch}
	if err := s.readAdvertisement(); err != nil {
		defer s.Close()
		return nil, s.explain(err, "")
	}
	return s, nil
}

func (s *Session) readAdvertisement() error {
	adv := packp.NewAdvRefs()
	err := adv.Decode(s.watch.reader(s.conn.advertisement()))
	switch {
	case errors.Is(err, packp.ErrEmptyInput):
		return errors.New("cannot open the repository")
	case err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs):
		return fmt.Errorf("the list of branches is unreadable (only SHA-1 repositories are supported): %w", err)
	case slices.Contains(adv.Capabilities.Get(capability.ObjectFormat), "sha256"):
		return errors.New("only SHA-1 repositories are supported")
	}
	transport.FilterUnsupportedCapabilities(adv.Capabilities)
	s.Refs, s.Peeled, s.offered = adv.References, adv.Peeled, adv.Capabilities
	if adv.Head != nil {
		s.Refs["HEAD"] = *adv.Head
	}
	for _, symref := range adv.Capabilities.Get(capability.SymRef) {
		if branch, ok := strings.CutPrefix(symref, "HEAD:refs/heads/"); ok {
			s.DefaultBranch = branch
		}
	}
	return nil
}

// Close ends the session.
func (s *Session) Close() {
	s.conn.close()
	s.watch.stop()
}

// ask adds to a request those of the capabilities that the server offers.
func (s *Session) ask(request *capability.List, wanted ...capability.Capability) error {
	for _, c := range wanted {
		if s.offered.Supports(c) {
			if err := request.Set(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// payload separates a reply's data from the server's remarks.
func (s *Session) payload(reply io.Reader, remarks io.Writer) io.Reader {
	if !s.offered.Supports(capability.Sideband64k) {
		return reply
	}
	demuxer := sideband.NewDemuxer(sideband.Sideband64k, reply)
	demuxer.Progress = remarks
	return demuxer
}

// explain adds the server's own words to err, and takes the secrets out.
func (s *Session) explain(err error, remarks string) error {
	if cause := context.Cause(s.watch.ctx); cause != nil {
		return cause
	}
	message := err.Error()
	if said := strings.TrimSpace(remarks + " " + s.conn.complaint()); said != "" {
		message += ": " + said
	}
	return errors.New(web.Quote(message, s.conn.secrets()...))
}

// silence is the error of a server that did not answer in time.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("timed out after %s waiting for the server", time.Duration(s))
}

func (silence) Unwrap() error { return context.DeadlineExceeded }

// A watchdog ends its context when the server falls silent, so that a stall is
// noticed soon and a large clone still has time.
type watchdog struct {
	ctx     context.Context
	timer   *time.Timer
	timeout time.Duration
	stop    func()
}

func newWatchdog(ctx context.Context, timeout time.Duration) *watchdog {
	ctx, release := context.WithTimeoutCause(ctx, maxTimeouts*timeout, silence(maxTimeouts*timeout))
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(silence(timeout)) })
	return &watchdog{ctx: ctx, timer: timer, timeout: timeout, stop: func() {
		timer.Stop()
		cancel(nil)
		release()
	}}
}

func (w *watchdog) reader(r io.Reader) io.Reader { return watchedReader{r, w} }

type watchedReader struct {
	io.Reader
	watch *watchdog
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.watch.timer.Reset(r.watch.timeout)
	}
	return n, err
}
