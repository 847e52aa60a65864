package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// recordLimit stays under KRaft's cap of 10,000 metadata records for a request.
	recordLimit = 9000
	writeBatch  = 1000
	// fruitlessRetries is how often in a row a batch is sent again with none of it accepted.
	fruitlessRetries = 5
	// longestThrottle is the most that a pass waits for a quota; the next pass tries again.
	longestThrottle = 2 * time.Minute
)

// operation is one kind of write, for some named resources.
type operation struct {
	names []string
	// records estimates how many metadata records a name costs. Nil means one.
	records func(name string) int
	request func(names []string) kmsg.Request
	// answers returns an entry, nil for success, for each name that the response covers.
	answers    func(kmsg.Response) map[string]error
	permission string
	// address is where to send it, if not to the controller.
	address string
}

// writer sends the writes of one call.
type writer struct {
	*cluster
	proceed      func() error
	validateOnly bool
	// freshUntil is when the read that the call rests on becomes too old to overwrite on.
	freshUntil time.Time

	stopped   error     // why nothing more is sent
	notBefore time.Time // when the broker's last throttle ends
}

// brokerTimeout lets the broker give up, and say so, before we do.
func (c *cluster) brokerTimeout() int32 {
	return int32(min(c.pool.timeout.Milliseconds()*4/5, math.MaxInt32))
}

// run sends an operation in batches, and returns the outcome for each name.
func (w *writer) run(ctx context.Context, op operation) map[string]error {
	outcomes := make(map[string]error, len(op.names))
	start, records := 0, 0
	for i, name := range op.names {
		cost := 1
		if op.records != nil {
			cost = op.records(name)
		}
		if i > start && (records+cost > recordLimit || i-start == writeBatch) {
			w.runBatch(ctx, op, op.names[start:i], outcomes)
			start, records = i, 0
		}
		records += cost
	}
	w.runBatch(ctx, op, op.names[start:], outcomes)
	return outcomes
}

// runBatch sends again only what the broker said that it did not write.
func (w *writer) runBatch(ctx context.Context, op operation, names []string, outcomes map[string]error) {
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
			outcomes[name] = explain(outcome, op.permission)
		}
		if len(again) < len(names) {
			fruitless = 0
		}
		if names = again; len(again) > 0 {
			w.prepareRetry(ctx, outcomes[again[0]], fruitless)
		}
	}
}

func (w *writer) prepareRetry(ctx context.Context, cause error, fruitless int) {
	w.delay(20 * time.Millisecond << fruitless)
	if errors.Is(cause, kerr.NotController) {
		if response, err := ask[*kmsg.MetadataResponse](ctx, w.pool, line{address: w.entry}, metadataRequest([]string{})); err == nil {
			w.controller = response.ControllerID
		}
	}
}

func (w *writer) delay(d time.Duration) {
	if until := time.Now().Add(d); until.After(w.notBefore) {
		w.notBefore = until
	}
}

func (w *writer) send(ctx context.Context, op operation, names []string) (map[string]error, error) {
	if w.stopped == nil {
		w.stopped = w.await(ctx)
	}
	if w.stopped != nil {
		// The cause is quoted, not wrapped: whatever it is, it is no refusal of this write.
		return nil, errors.New("not sent: " + w.stopped.Error())
	}
	l := line{op.address, writeLane}
	if l.address == "" {
		l.address = w.controllerAddress()
	}
	response, err := w.pool.send(ctx, l, op.request(names))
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
	return op.answers(response), nil
}

// stale waits out a throttle, and reports whether the call's read is then too old.
func (w *writer) stale(ctx context.Context) bool {
	if wait := time.Until(w.notBefore); wait <= longestThrottle {
		_ = sleep(ctx, wait) // the write that follows hears that ctx has ended
	}
	return !w.validateOnly && w.stopped == nil && !time.Now().Before(w.freshUntil)
}

// await returns nil once it is right to send a write.
func (w *writer) await(ctx context.Context) error {
	wait := time.Until(w.notBefore)
	if wait > longestThrottle {
		return fmt.Errorf("the broker's quota allows no more for %s", wait.Round(time.Second))
	}
	if err := sleep(ctx, wait); err != nil {
		return err
	}
	return w.proceed()
}
