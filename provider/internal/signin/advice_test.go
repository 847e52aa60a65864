package signin

import (
	"errors"
	"testing"
)

func TestAdviceFollowsOneStop(t *testing.T) {
	for words, want := range map[string]string{
		"refused":         "refused. Check it",
		"Refused.":        "Refused. Check it",
		"is TLS missing?": "is TLS missing? Check it",
	} {
		cause := errors.New(words)
		if got := Advised(cause, "Check it"); got.Error() != want || !errors.Is(got, cause) {
			t.Errorf("got %q, want %q around its cause", got, want)
		}
	}
}
