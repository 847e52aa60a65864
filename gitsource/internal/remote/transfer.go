package remote

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// Download writes to pack all that wants reach and haves do not. An error from
// pack is returned as it is.
func (s *Session) Download(wants, haves []plumbing.Hash, pack io.Writer) error {
	request, err := s.downloadRequest(wants, haves)
	if err != nil {
		return err
	}
	reply, err := s.conn.exchange(request)
	if err != nil {
		return s.explain(err, "")
	}
	buffered := bufio.NewReader(s.watch.reader(reply))
	if err := new(packp.ServerResponse).Decode(buffered, false); err != nil {
		return s.explain(err, "")
	}
	var remarks remarks
	source := &readErrors{Reader: s.payload(buffered, &remarks)}
	_, err = io.Copy(pack, source)
	if source.err != nil {
		return s.explain(source.err, remarks.String())
	}
	return err
}

func (s *Session) downloadRequest(wants, haves []plumbing.Hash) ([]byte, error) {
	request := packp.NewUploadPackRequest()
	request.Wants, request.Haves = wants, haves
	var out bytes.Buffer
	err := errors.Join(
		s.ask(request.Capabilities, capability.Sideband64k, capability.OFSDelta, capability.NoProgress),
		request.UploadRequest.Encode(&out),
		request.UploadHaves.Encode(&out, false),
		pktline.NewEncoder(&out).EncodeString("done\n"),
	)
	return out.Bytes(), err
}

// Update moves a ref, which the server does only if it is still at from. A zero
// hash stands for a ref that does not exist. A deletion takes no pack.
func (s *Session) Update(ref string, from, to plumbing.Hash, pack []byte) error {
	request := packp.NewReferenceUpdateRequest()
	request.Commands = []*packp.Command{{Name: plumbing.ReferenceName(ref), Old: from, New: to}}
	var out bytes.Buffer
	err := errors.Join(s.ask(request.Capabilities, capability.ReportStatus, capability.Sideband64k), request.Encode(&out))
	if err != nil {
		return err
	}
	reply, err := s.conn.exchange(append(out.Bytes(), pack...))
	if err != nil {
		return s.explain(err, "")
	}
	var remarks remarks
	payload := s.payload(s.watch.reader(reply), &remarks)
	report := packp.NewReportStatus()
	if err := report.Decode(payload); err != nil {
		return s.explain(err, remarks.String())
	}
	// A forge learns of the push from hooks that run after the report. Hanging up could kill them.
	_, _ = io.Copy(io.Discard, payload)
	if err := report.Error(); err != nil {
		return s.explain(err, remarks.String())
	}
	return nil
}

// readErrors tells a failed read from a failed write in a copy.
type readErrors struct {
	io.Reader
	err error
}

func (r *readErrors) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// remarks keeps the start of what a server says.
type remarks struct{ text []byte }

func (r *remarks) Write(p []byte) (int, error) {
	const limit = 16 << 10
	r.text = append(r.text, p[:min(len(p), limit-len(r.text))]...)
	return len(p), nil
}

func (r *remarks) String() string { return string(r.text) }
