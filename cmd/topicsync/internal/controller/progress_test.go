package controller

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASilentPassIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Controller{progress: &progress{longestSilence: time.Minute}}
		end := c.progress.begin()
		for range 100 {
			if time.Sleep(50 * time.Second); c.Stuck() {
				t.Fatal("a long pass that makes progress is stuck")
			}
			c.progress.Now()
		}
		if time.Sleep(2 * time.Minute); !c.Stuck() {
			t.Error("a silent pass is not stuck")
		}
		end()
		if time.Sleep(time.Hour); c.Stuck() {
			t.Error("the wait between passes is stuck")
		}
	})
}
