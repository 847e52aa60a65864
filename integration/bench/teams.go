package main

import (
	"context"
	"fmt"
	"io"
	"path"
	"time"

	"topicsync/integration/bench/internal/floor"
)

// teams compares an idle sync of the large cluster with one of the same files, in the same folders, that a hundred teams own.
func (b *bench) teams(ctx context.Context) error {
	filled, err := b.filledStage(ctx, b.large)
	if err != nil {
		return err
	}
	var syncs []func() (time.Duration, error)
	for _, owned := range []bool{false, true} {
		s := *filled
		if err := s.newEmptyProject(ctx); err != nil {
			return err
		}
		if err = s.repo.commit(ctx, func(stream io.Writer) { defineByTeam(stream, b.large, s.value, owned) }); err == nil {
			_, err = s.topicsync(ctx, "sync", counts{adoptOrRelease: b.large})
		}
		if err != nil {
			return err
		}
		syncs = append(syncs, func() (time.Duration, error) { return s.timeTopicsync(ctx, "sync", counts{inSync: b.large}) })
	}
	times, err := b.interleave(3*b.repeats, showCount(b.large)+" topics", syncs...)
	if err == nil {
		b.addRatio("Idle sync with 100 teams against none, "+showCount(b.large)+" topics", times[1], times[0], 1.1)
	}
	return err
}

// defineByTeam shares the topics out by the last two digits of their names.
func defineByTeam(stream io.Writer, count int, value string, owned bool) {
	names, i := floor.Names(count), 0
	for file, text := range definitions(count, value) {
		importFile(stream, "teams/"+names[i][len(names[i])-2:]+"/"+path.Base(file), text)
		i++
	}
	for n := 0; n < 100 && owned; n++ {
		const team = "kind: Team\nname: team-%02d\npath: teams/%02[1]d\nowns: ['bench-*%02[1]d', 'User:team-%02[1]d-*']\nreviewers: [acme/team-%02[1]d]\nbudget: {topics: 100000}\n"
		importFile(stream, fmt.Sprintf("teams/%02d.yaml", n), fmt.Sprintf(team, n))
	}
}
