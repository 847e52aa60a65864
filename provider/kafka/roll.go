package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"topicsync/reconcile/resource"
)

// Roll lets settings that need a restart be changed, one broker at a time.
type Roll struct {
	// Command is a program and its arguments. Given a broker and settings as JSON
	// on stdin, it stores the settings and restarts that broker.
	Command []string
	// Keys lists the settings that it may be given.
	Keys []string
	// Timeout bounds one broker's turn, until it is in sync again. It defaults to 10 minutes.
	Timeout time.Duration
}

// roll gives each broker some settings in turn. It keeps no state: what is left
// to do is read from the brokers, so a roll that was cut short simply runs again.
type roll struct {
	*Provider
	proceed     func() error
	clusterName string
	settings    resource.Fields
}

// run reports in the job's result unless every broker ends up with the settings.
func (r *roll) run(ctx context.Context, j *job) {
	restarted := map[int32]bool{}
	for {
		next, err := r.awaitTurn(ctx)
		if err != nil {
			r.report(&j.result.Running, "the roll waits, since "+err.Error())
			return
		} else if next == nil {
			return
		}
		if err := r.proceed(); err != nil {
			r.report(&j.result.Failed, "not started: "+err.Error())
			return
		}
		if err = errors.New("it lost the new value again"); !restarted[next.id] {
			restarted[next.id] = true
			err = r.restart(ctx, *next)
		}
		if ctx.Err() != nil {
			r.report(&j.result.Failed, fmt.Sprintf("the roll was interrupted at broker %d", next.id))
			return
		} else if err != nil {
			r.report(&j.result.Abandoned, fmt.Sprintf("the roll stopped at broker %d: %v", next.id, err))
			return
		}
	}
}

func (r *roll) report(reasons *map[string]string, reason string) {
	for field := range r.settings {
		note(reasons, field, reason)
	}
}

// awaitTurn returns the broker to restart once that is safe, or nil if none is left.
func (r *roll) awaitTurn(ctx context.Context) (next *broker, err error) {
	err = r.poll(ctx, r.waits.existence, func() error {
		next, err = r.nextBroker(ctx)
		return err
	})
	return next, err
}

// nextBroker goes by ID. So if a command outlives a crash, the same broker is chosen again, never a second one.
func (r *roll) nextBroker(ctx context.Context) (*broker, error) {
	c, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	views := c.viewsOf(ctx, c.brokers, true, sortedNames(settingsOf(r.settings)))
	for _, v := range views {
		if v.err != nil {
			return nil, v.err
		}
	}
	i := slices.IndexFunc(views, func(v view) bool { return !v.has(r.settings) })
	state, err := c.replicaState(ctx, views[max(i, 0)].address)
	switch {
	case err != nil:
		return nil, err
	case len(state.absent) > 0:
		return nil, fmt.Errorf("broker %d is down", state.absent[0])
	case i < 0:
		return nil, nil
	}
	if err := state.inSync(func(int32) bool { return true }); err != nil {
		return nil, err
	}
	if hazard, err := state.hazard(ctx, views[i:i+1]); err != nil {
		return nil, err
	} else if hazard != "" {
		return nil, errors.New(hazard)
	}
	return &views[i].broker, nil
}

func (r *roll) restart(ctx context.Context, b broker) error {
	timeout := r.config.Roll.Timeout
	started := time.Now()
	r.config.Log.Info("restarting a broker", "broker", b.id, "settings", settingsOf(r.settings))
	if err := r.command(ctx, b); err != nil {
		return err
	}
	if err := r.poll(ctx, timeout-time.Since(started), func() error { return r.isBack(ctx, b.id) }); err != nil {
		return fmt.Errorf("after %s, %w", timeout, err)
	}
	r.config.Log.Info("the broker is back and in sync", "broker", b.id, "took", time.Since(started).Round(time.Millisecond))
	return nil
}

// isBack asks the broker itself about its replicas, since another may not yet know that it was away.
func (r *roll) isBack(ctx context.Context, id int32) error {
	c, err := r.survey(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.reachable, func(b broker) bool { return b.id == id })
	if i < 0 {
		return errors.New("it is not back")
	}
	v := c.viewsOf(ctx, c.reachable[i:i+1], true, sortedNames(settingsOf(r.settings)))[0]
	if v.err != nil {
		return v.err
	} else if !v.has(r.settings) {
		return errors.New("it does not have the new value")
	}
	state, err := c.replicaState(ctx, v.address)
	if err != nil {
		return err
	}
	return state.inSync(func(replica int32) bool { return replica == id })
}

// poll returns nil once try does, or its last error.
func (r *roll) poll(ctx context.Context, patience time.Duration, try func() error) error {
	var pause backoff
	deadline, logged := time.Now().Add(patience), time.Now()
	for {
		started := time.Now()
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if time.Since(logged) > 3*progressInterval {
			logged = time.Now()
			r.config.Log.Info("the roll is waiting", "reason", err)
		}
		if sleep(ctx, 2*max(pause.next(), min(time.Since(started), time.Second))) != nil {
			return err
		}
	}
}
