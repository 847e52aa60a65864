package settings

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"topicsync/provider/kafka/internal/health"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// RollConfig is kafka.Roll, which documents it.
type RollConfig struct {
	Command, Keys []string
	Timeout       time.Duration
}

// roll gives each broker some settings in turn. It keeps no state: what is left
// to do is read from the brokers, so a roll that was cut short simply runs again.
type roll struct {
	RollConfig
	w           *wire.Writer
	clusterName string
	// clusterID is as the latest turn found it.
	clusterID string
	settings  resource.Fields
}

// run reports in the attempt's result unless every broker ends up with the settings.
func (r *roll) run(ctx context.Context, a *wire.Attempt) {
	restarted := map[int32]bool{}
	for {
		next, err := r.awaitTurn(ctx)
		if err != nil {
			r.report(&a.Result.Running, "the roll waits, since "+err.Error())
			return
		} else if next == nil {
			return
		}
		if err := r.w.Proceed(); err != nil {
			r.report(&a.Result.Failed, "not started: "+err.Error())
			return
		}
		if err = errors.New("it lost the new value again"); !restarted[next.ID] {
			restarted[next.ID] = true
			err = r.restart(ctx, *next)
		}
		if ctx.Err() != nil {
			r.report(&a.Result.Failed, fmt.Sprintf("the roll was interrupted at broker %d", next.ID))
			return
		} else if err != nil {
			r.report(&a.Result.Abandoned, fmt.Sprintf("the roll stopped at broker %d: %v", next.ID, err))
			return
		}
	}
}

func (r *roll) report(reasons *map[string]string, reason string) {
	for field := range r.settings {
		wire.Note(reasons, field, reason)
	}
}

// awaitTurn returns the broker to restart once that is safe, or nil if none is left.
func (r *roll) awaitTurn(ctx context.Context) (next *wire.Broker, err error) {
	err = r.poll(ctx, r.w.Waits.Existence, func() error {
		next, err = r.nextBroker(ctx)
		return err
	})
	return next, err
}

// nextBroker goes by ID. So if a command outlives a crash, the same broker is chosen again, never a second one.
func (r *roll) nextBroker(ctx context.Context) (*wire.Broker, error) {
	c, err := r.w.SurveyAgain(ctx)
	if err != nil {
		return nil, err
	}
	r.clusterID = c.ID
	views := viewsOf(ctx, c, c.Brokers, true, slices.Sorted(maps.Keys(wire.SettingsOf(r.settings))))
	for _, v := range views {
		if v.err != nil {
			return nil, v.err
		}
	}
	i := slices.IndexFunc(views, func(v view) bool { return !v.has(r.settings) })
	state, err := health.Read(ctx, c, views[max(i, 0)].Address)
	switch {
	case err != nil:
		return nil, err
	case len(state.Absent) > 0:
		return nil, fmt.Errorf("broker %d is down", state.Absent[0])
	case i < 0:
		return nil, nil
	}
	if err := state.InSync(func(int32) bool { return true }); err != nil {
		return nil, err
	}
	if hazard, err := state.Hazard(ctx, []int32{views[i].ID}); err != nil {
		return nil, err
	} else if hazard != "" {
		return nil, errors.New(hazard)
	}
	return &views[i].Broker, nil
}

func (r *roll) restart(ctx context.Context, b wire.Broker) error {
	started := time.Now()
	r.w.Log.Info("restarting a broker", "broker", b.ID, "settings", wire.SettingsOf(r.settings))
	if err := r.command(ctx, b); err != nil {
		return err
	}
	if err := r.poll(ctx, r.Timeout-time.Since(started), func() error { return r.isBack(ctx, b.ID) }); err != nil {
		return fmt.Errorf("after %s, %w", r.Timeout, err)
	}
	r.w.Log.Info("the broker is back and in sync", "broker", b.ID, "took", time.Since(started).Round(time.Millisecond))
	return nil
}

// isBack asks the broker itself about its replicas, since another may not yet know that it was away.
func (r *roll) isBack(ctx context.Context, id int32) error {
	c, err := r.w.SurveyAgain(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.Reachable, func(b wire.Broker) bool { return b.ID == id })
	if i < 0 {
		return errors.New("it is not back")
	}
	v := viewsOf(ctx, c, c.Reachable[i:i+1], true, slices.Sorted(maps.Keys(wire.SettingsOf(r.settings))))[0]
	if v.err != nil {
		return v.err
	} else if !v.has(r.settings) {
		return errors.New("it does not have the new value")
	}
	state, err := health.Read(ctx, c, v.Address)
	if err != nil {
		return err
	}
	return state.InSync(func(replica int32) bool { return replica == id })
}

// poll returns nil once try does, or its last error.
func (r *roll) poll(ctx context.Context, patience time.Duration, try func() error) error {
	var pause wire.Backoff
	deadline, logged := time.Now().Add(patience), time.Now()
	for {
		started := time.Now()
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if time.Since(logged) > 3*wire.ProgressInterval {
			logged = time.Now()
			r.w.Log.Info("the roll is waiting", "reason", err)
		}
		if wire.Sleep(ctx, 2*pause.After(started)) != nil {
			return err
		}
	}
}

// assessRoll tells the plan of brokers that are away, and of a roll that could not finish safely.
func assessRoll(ctx context.Context, c *wire.Cluster, s *clusterSettings, declared resource.Fields) {
	rolled := resource.Fields{}
	for field := range s.restart {
		if s.Fixed[field] == "" && !s.holds(field, declared.Get(field)) {
			rolled[field] = declared[field]
		}
	}
	var hazard string
	state, err := health.Read(ctx, c, s.views[0].Address)
	if err == nil && len(rolled) > 0 && len(state.Absent)+len(s.silent) == 0 {
		var restarting []int32
		for _, v := range s.views {
			if !v.has(rolled) {
				restarting = append(restarting, v.ID)
			}
		}
		hazard, err = state.Hazard(ctx, restarting)
	}
	if err != nil {
		for field := range s.restart {
			delete(s.Fields, field)
			wire.Note(&s.Frozen, field, err.Error())
		}
		return
	}
	s.freezeWithout(state.Absent)
	for field := range rolled {
		if hazard != "" {
			wire.Note(&s.Fixed, field, hazard)
		} else {
			wire.Note(&s.Upheaval, field, "This restarts the brokers, one at a time.")
		}
	}
}
