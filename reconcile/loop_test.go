package reconcile

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// loopStarts runs a loop on a fake clock until it has made the passes, and returns the second at which each began.
func loopStarts(t *testing.T, schedule string, passes int, pass func(n int, trigger chan struct{}) Report) []int {
	t.Helper()
	parsed, err := ParseSchedule(schedule)
	if err != nil {
		t.Fatal(err)
	}
	var starts []int
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		began, trigger := time.Now(), make(chan struct{}, 1)
		Loop{Schedule: parsed, Trigger: trigger, Pass: func(context.Context) Report {
			if starts = append(starts, int(time.Since(began)/time.Second)); len(starts) == passes {
				cancel()
			}
			return pass(len(starts), trigger)
		}}.Run(ctx)
	})
	return starts
}

func TestLoopTiming(t *testing.T) {
	taking := func(d time.Duration) func(int, chan struct{}) Report {
		return func(int, chan struct{}) Report { time.Sleep(d); return Report{} }
	}
	interrupted := func(passes ...int) func(int, chan struct{}) Report {
		return func(n int, _ chan struct{}) Report { return Report{Interrupted: slices.Contains(passes, n)} }
	}
	for _, test := range []struct {
		name, schedule string
		pass           func(n int, trigger chan struct{}) Report
		want           []int
	}{
		{"a pass at start, then from each start", "@every 1m", taking(10 * time.Second), []int{0, 60, 120}},
		{"cron keeps to the clock", "*/5 * * * *", taking(10 * time.Second), []int{0, 300, 600}},
		{"a long pass is not overlapped or caught up on", "* * * * *", taking(150 * time.Second), []int{0, 180, 360}},
		{"retries back off, and start afresh after a good pass", "@every 1m", interrupted(1, 2, 3, 5), []int{0, 1, 3, 7, 67, 68}},
		{"back-off stops at a minute", "@daily", interrupted(1, 2, 3, 4, 5, 6, 7, 8), []int{0, 1, 3, 7, 15, 31, 63, 123, 183}},
		{"a retry is never later than the schedule", "@every 3s", interrupted(1, 2, 3, 4), []int{0, 1, 3, 6, 9}},
		{"a panic is retried", "@every 1m", func(n int, _ chan struct{}) Report {
			if n == 1 {
				panic("broken")
			}
			return Report{}
		}, []int{0, 1, 61}},
		{"a trigger during a pass causes one more after it", "@every 1m", func(n int, trigger chan struct{}) Report {
			if n == 1 {
				trigger <- struct{}{}
			}
			time.Sleep(5 * time.Second)
			return Report{}
		}, []int{0, 5, 65}},
		{"a closed trigger causes none", "@every 1m", func(n int, trigger chan struct{}) Report {
			if n == 1 {
				close(trigger)
			}
			return Report{}
		}, []int{0, 60, 120}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := loopStarts(t, test.schedule, len(test.want), test.pass); !slices.Equal(got, test.want) {
				t.Errorf("passes began at %v seconds, want %v", got, test.want)
			}
		})
	}
}

func TestLoopLetsThePassFinishWhenStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		Loop{Schedule: fixedInterval(time.Hour), Pass: func(ctx context.Context) Report {
			<-ctx.Done()
			time.Sleep(2 * time.Second)
			return Report{}
		}}.Run(ctx)
		if took := time.Since(began); took != 3*time.Second {
			t.Errorf("Run returned after %v, want 3s", took)
		}
	})
}
