package remote

import (
	"bufio"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// A stream is a connection to the standard input and output of a Git process.
type stream struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr *remarks
	// wait returns when the process has ended, and frees what it held.
	wait        func()
	used, ended bool
}

func (s *stream) advertisement() io.Reader { return s.stdout }

func (s *stream) exchange(request []byte) (io.Reader, error) {
	s.used = true
	// The server may answer, or give up, before it has read everything. Either
	// way the reply says more than a failed write would.
	go func() {
		_, _ = s.stdin.Write(request)
		_ = s.stdin.Close()
	}()
	return s.stdout, nil
}

func (s *stream) complaint() string {
	s.close()
	return s.stderr.String()
}

func (s *stream) secrets() []string { return nil }

func (s *stream) close() {
	if s.ended {
		return
	}
	s.ended = true
	if !s.used {
		_, _ = s.stdin.Write(pktline.FlushPkt)
		_ = s.stdin.Close()
	}
	_, _ = io.Copy(io.Discard, s.stdout)
	s.wait()
}
