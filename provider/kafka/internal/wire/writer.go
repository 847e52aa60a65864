package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// recordLimit stays under KRaft's cap of 10,000 metadata records for a request.
	recordLimit = 9000
	// WriteBatch is the most names in one request.
	WriteBatch = 1000
	// fruitlessRetries is how often in a row a batch is sent again with none of it accepted.
	fruitlessRetries = 5
	// longestBacklog is the most that earlier writes excuse a broker for showing nothing.
	longestBacklog = 10 * time.Minute
	// longestThrottle is the most that a pass waits for a quota; the next pass tries again.
	longestThrottle = 2 * time.Minute
)

// Operation is one kind of write, for some named resources.
type Operation struct {
	Names []string
	// Records estimates how many metadata records a name costs. Nil means one.
	Records func(name string) int
	Request func(names []string) kmsg.Request
	// Answers adds an entry, nil for success, for each of the sent names that the response covers.
	Answers func(response kmsg.Response, sent []string, answers map[string]error)
	// Permission is what to grant if the write is not authorised.
	Permission string
	// Address is where to send it, if not to the controller.
	Address string
}

// Writer sends the writes of one call.
type Writer struct {
	*Cluster
	ValidateOnly bool
	// Proceed is asked before anything is written. Run asks it; whatever else changes the cluster must too.
	Proceed func() error

	// freshUntil is when the read that the call rests on becomes too old to overwrite on.
	freshUntil time.Time

	stopped   error     // why nothing more is sent
	notBefore time.Time // when the broker's last throttle ends
}

// Writer surveys the cluster for a call to Apply, which gives proceed.
func (cl *Client) Writer(ctx context.Context, proceed func() error) (*Writer, error) {
	freshUntil := time.Now().Add(cl.Waits.Fresh)
	c, err := cl.Survey(ctx)
	if err != nil {
		return nil, err
	}
	return &Writer{Cluster: c, Proceed: proceed, freshUntil: freshUntil}, nil
}

// Checker is a Writer for a call to Check. Its operations must ask only for validation.
func (cl *Client) Checker(ctx context.Context) (*Writer, error) {
	w, err := cl.Writer(ctx, func() error { return nil })
	if err == nil {
		w.ValidateOnly = true
	}
	return w, err
}

// Close ends the call. A write is never retried blindly, so the next must not meet a connection that died while idle.
func (w *Writer) Close() { w.client.pool.close(func(r route) bool { return r.lane == writeLane }) }

// ExpectWork allows for a write that the brokers have yet to work through, since they show nothing new meanwhile.
func (w *Writer) ExpectWork(items int, each time.Duration) {
	if !w.ValidateOnly {
		backlog := max(time.Until(w.client.busyUntil), 0) + time.Duration(items)*each
		w.client.busyUntil = time.Now().Add(min(backlog, longestBacklog))
	}
}

// Busy reports whether the brokers may still be at that work, even if an earlier call gave it to them.
func (w *Writer) Busy() bool { return time.Now().Before(w.client.busyUntil) }

// Run sends an operation in batches, and returns the outcome for each name.
func (w *Writer) Run(ctx context.Context, op Operation) map[string]error {
	outcomes := make(map[string]error, len(op.Names))
	start, records := 0, 0
	for i, name := range op.Names {
		cost := 1
		if op.Records != nil {
			cost = op.Records(name)
		}
		if i > start && (records+cost > recordLimit || i-start == WriteBatch) {
			w.runBatch(ctx, op, op.Names[start:i], outcomes)
			start, records = i, 0
		}
		records += cost
	}
	w.runBatch(ctx, op, op.Names[start:], outcomes)
	return outcomes
}

// runBatch sends again only what the broker said that it did not write.
func (w *Writer) runBatch(ctx context.Context, op Operation, names []string, outcomes map[string]error) {
	for fruitless := 0; len(names) > 0 && fruitless <= fruitlessRetries; fruitless++ {
		answers, err := w.send(ctx, op, names)
		if len(names) > 1 && tooLarge(answers[names[0]]) {
			w.runBatch(ctx, op, names[:len(names)/2], outcomes)
			w.runBatch(ctx, op, names[len(names)/2:], outcomes)
			return
		}
		var again []string
		for _, name := range names {
			outcome, answered := answers[name]
			switch {
			case err != nil:
				outcome = err
			case !answered:
				outcome = errors.New("the broker's answer left it out")
			case errors.Is(outcome, kerr.ThrottlingQuotaExceeded), errors.Is(outcome, kerr.NotController):
				again = append(again, name)
			}
			outcomes[name] = WithGrant(outcome, op.Permission)
		}
		if len(again) < len(names) {
			fruitless = 0
		}
		if names = again; len(again) > 0 {
			w.prepareRetry(ctx, outcomes[again[0]], fruitless)
		}
	}
}

func (w *Writer) prepareRetry(ctx context.Context, cause error, fruitless int) {
	w.delay(20 * time.Millisecond << fruitless)
	if errors.Is(cause, kerr.NotController) {
		if response, err := Ask[*kmsg.MetadataResponse](ctx, w.At(w.Entry), MetadataRequest([]string{})); err == nil {
			w.controller = response.ControllerID
		}
	}
}

func (w *Writer) delay(d time.Duration) {
	if until := time.Now().Add(d); until.After(w.notBefore) {
		w.notBefore = until
	}
}

func (w *Writer) send(ctx context.Context, op Operation, names []string) (map[string]error, error) {
	if w.stopped == nil {
		w.stopped = w.await(ctx)
	}
	if w.stopped != nil {
		// The cause is quoted, not wrapped: whatever it is, it is no refusal of this write.
		return nil, errors.New("not sent: " + w.stopped.Error())
	}
	response, err := w.Lane(cmp.Or(op.Address, w.Controller()), writeLane).send(ctx, op.Request(names))
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			w.stopped = err // or a stalled broker would cost a timeout for every batch
		}
		return nil, err
	}
	if throttled, ok := response.(kmsg.ThrottleResponse); ok {
		millis, _ := throttled.Throttle()
		w.delay(time.Duration(millis) * time.Millisecond)
	}
	answers := make(map[string]error, len(names))
	op.Answers(response, names, answers)
	return answers, nil
}

// Stale waits out a throttle, and reports whether the call's read is then too old.
func (w *Writer) Stale(ctx context.Context) bool {
	if wait := time.Until(w.notBefore); wait <= longestThrottle {
		_ = Sleep(ctx, wait) // the write that follows hears that ctx has ended
	}
	return !w.ValidateOnly && w.stopped == nil && !time.Now().Before(w.freshUntil)
}

// await returns nil once it is right to send a write.
func (w *Writer) await(ctx context.Context) error {
	wait := time.Until(w.notBefore)
	if wait > longestThrottle {
		return fmt.Errorf("the broker's quota allows no more for %s", wait.Round(time.Second))
	}
	if err := Sleep(ctx, wait); err != nil {
		return err
	}
	return w.Proceed()
}
