package impact

import "testing"

func TestLoss(t *testing.T) {
	billing := Group{Name: "billing", Unread: 4901, Active: true}
	for name, c := range map[string]struct {
		Impact
		verdict Verdict
		words   string
	}{
		"a reader is behind": {Impact{Messages: new(int64(5001)), Bytes: new(int64(531_000)), Groups: []Group{billing}}, Unread,
			"discards up to 5,100 messages (540 kB); group billing has not read 5,000 of them (active)"},
		"nothing is old enough": {Impact{Messages: new(int64(0)), Uncertain: true, Unknown: "cannot see consumer groups"}, Harmless, "discards nothing today"},
		"all have caught up":    {Impact{Messages: new(int64(1))}, AllRead, "discards up to 1 message; no known reader is behind"},
		"groups are hidden": {Impact{Messages: new(int64(99)), Uncertain: true, Unknown: "cannot see consumer groups"}, NotKnown,
			"discards up to 99 messages; cannot see consumer groups"},
		"nothing can be read": {Impact{Unknown: "it has no leader", Uncertain: true}, NotKnown, "has an impact that is not known: it has no leader"},
		"only bytes are counted": {Impact{Bytes: new(int64(2_000_000)), Groups: []Group{billing}}, Unread,
			"discards up to 2 MB; group billing has not read all of it (active)"},
		"a default": {Impact{Messages: new(int64(30)), Topics: []Topic{{Name: "a", Messages: 20}, {Name: "b", Messages: 10}}}, AllRead,
			"discards up to 30 messages in 2 topics, most in a (20), b (10); no known reader is behind"},
		"a default, with a topic too large to count": {Impact{Bytes: new(int64(2_000_000)), Topics: []Topic{{Name: "a", Bytes: 1_900_000}, {Name: "b", Messages: 10}}}, AllRead,
			"discards up to 2 MB in 2 topics, most in a (1.9 MB), b (10); no known reader is behind"},
		"only keys move": {Impact{KeysMoved: 0.5}, AllRead, ""},
	} {
		rounded := c.Rounded()
		if words := rounded.Loss(func(s string) string { return s }); words != c.words || rounded.Verdict() != c.verdict {
			t.Errorf("%s: verdict %v, %q", name, rounded.Verdict(), words)
		}
	}
}
