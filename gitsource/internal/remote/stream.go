package remote

import (
	"bufio"
	"io"
	"sync"
)

// A stream is a connection to the standard input and output of a Git process.
type stream struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr *remarks
	// wait returns when the process has ended, and frees what it held.
	wait func()
	// writing is held while a request goes out.
	writing         sync.Mutex
	finished, ended bool
}

func (s *stream) advertisement() io.Reader { return s.stdout }

func (s *stream) exchange(request []byte, _, last bool) (io.Reader, error) {
	s.send(request, last)
	return s.stdout, nil
}

// send does not wait. The server may answer, or give up, before it has read
// everything, and either way the reply says more than a failed write would.
func (s *stream) send(request []byte, last bool) {
	s.finished = last
	s.writing.Lock()
	go func() {
		defer s.writing.Unlock()
		if _, _ = s.stdin.Write(request); last {
			_ = s.stdin.Close()
		}
	}()
}

func (s *stream) spent() bool { return s.finished }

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
	if !s.finished {
		s.send([]byte(flush), true)
	}
	_, _ = io.Copy(io.Discard, s.stdout)
	s.wait()
}
