package pulsar

import (
	"context"
	"errors"
	"sync/atomic"

	"topicsync/provider/internal/few"
)

// timeouts ends a Read or an Apply once the cluster has stopped answering.
// Otherwise each of thousands of resources would wait out its own deadline.
type timeouts struct{ inARow atomic.Int32 }

func (s *timeouts) watch(err error, giveUp context.CancelCauseFunc) {
	if !errors.Is(err, context.DeadlineExceeded) {
		s.inARow.Store(0)
	} else if s.inARow.Add(1) >= 2*few.AtOnce {
		giveUp(err)
	}
}
