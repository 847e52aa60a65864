package page

import (
	"fmt"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
)

const (
	day       = 24 * time.Hour
	chartDays = 28
	// The drawing's own units.
	barStep, barWidth, chartHeight = 10, 7, 48
)

// chart shows, for each of the last days, how many resources were changed and how many drifted.
func chart(events []*reconcile.Event, timeline reconcile.Timeline, now time.Time) g.Node {
	first := now.UTC().Truncate(day).Add(-(chartDays - 1) * day)
	var changes, drifts [chartDays]int
	var allChanges, allDrifts, most int
	for _, e := range events {
		i := int(e.Time.Sub(first) / day)
		if e.Time.Before(first) || i >= chartDays {
			continue
		}
		switch plan.Action(e.What) {
		case plan.Create, plan.Update, plan.Restore, plan.Delete:
			changes[i], allChanges = changes[i]+1, allChanges+1
		case plan.Action(plan.SawDrift), plan.Action(plan.SawRecreated):
			drifts[i], allDrifts = drifts[i]+1, allDrifts+1
		}
		most = max(most, changes[i]+drifts[i])
	}
	if most == 0 {
		return nil
	}
	// One drift beside a thousand changes must still show.
	height := func(n int) int { return n*(chartHeight-4)/most + 2*min(n, 1) }
	var bars g.Group
	for i := range chartDays {
		below, above := height(changes[i]), height(drifts[i])
		bars = append(bars, g.El("g",
			g.El("title", text(fmt.Sprintf("%s: %s, %d drifted", first.Add(time.Duration(i)*day).Format("2 Jan"), render.Count(changes[i], "change"), drifts[i]))),
			bar("unmanaged", i, chartHeight, 1), bar("pending", i, chartHeight-below, below), bar("drifted", i, chartHeight-below-above, above),
		))
	}
	period := "in the last 4 weeks"
	if oldest := timeline.Events[len(timeline.Events)-1].Time; timeline.Cut && oldest.After(first) {
		period = "in the latest events, since " + oldest.Format("2 Jan")
	}
	return h.Figure(
		h.SVG(g.Attr("viewBox", fmt.Sprintf("0 0 %d %d", chartDays*barStep, chartHeight+1)), h.Role("img"), h.Aria("label", "Changes and drift on each day"), bars),
		h.FigCaption(quiet, h.Span(h.Class("key pending"), text(render.Count(allChanges, "change"))), space, h.Span(h.Class("key drifted"), text(fmt.Sprint(allDrifts, " drifted"))), text(" "+period)),
	)
}

func bar(class string, i, top, height int) g.Node {
	return g.If(height > 0, g.El("rect", h.Class(class), g.Attr("x", fmt.Sprint(i*barStep)), g.Attr("y", fmt.Sprint(top)), h.Width(fmt.Sprint(barWidth)), h.Height(fmt.Sprint(height))))
}
