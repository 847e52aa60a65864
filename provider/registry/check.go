package registry

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/reconcile/resource"
)

// everyVersion has the registry check against whichever versions its level names.
const everyVersion = -2

// Check implements provider.Provider.
func (p *Provider) Check(ctx context.Context, changes []provider.Change) []error {
	coming := subjectsOf(changes, registers)
	return few.Map(changes, func(c provider.Change) error {
		switch err := plain(p.check(ctx, c, coming)); {
		case isDenied(err):
			return fmt.Errorf("%w: %w", provider.ErrNotAllowed, provider.Refusal(err.Error()))
		case isRefusal(err):
			return provider.Refusal(err.Error())
		default:
			return err
		}
	})
}

func (p *Provider) check(ctx context.Context, c provider.Change, coming map[string]bool) error {
	if err := p.checkMode(ctx, c.Name); err != nil || !registers(c) {
		return err
	}
	if refersToAny(c, coming) {
		return provider.ErrUnchecked // what it will refer to is not there yet
	}
	schema, err := p.schemaOf(ctx, c)
	if err != nil {
		return err
	} else if mayFetch(ctx, schema) {
		return provider.ErrUnchecked
	}
	ctx = sr.WithParams(ctx, sr.Verbose)
	verdict, err := p.client.CheckCompatibility(ctx, c.Name, everyVersion, schema)
	if isUnserved(err) {
		verdict, err = p.client.CheckCompatibility(ctx, c.Name, latest, schema)
	}
	// The registry judges by the level that it has, and not by the one that is set first.
	now := c.Before.InEffect(resource.Compatibility).Text
	then := now
	if level, changes := c.Set[resource.Compatibility]; changes {
		then = cmp.Or(level.Text, p.listing.level)
	}
	switch {
	case isUnserved(err), isMissing(err) && c.Creates():
		return provider.ErrUnchecked
	case err != nil:
		return err
	case !verdict.Is && (c.Creates() || demands(then, now)):
		return incompatible(c, now, verdict.Messages)
	case verdict.Is && (c.Creates() || demands(now, then)):
		return nil
	}
	return provider.ErrUnchecked
}

func (p *Provider) checkMode(ctx context.Context, subject string) error {
	if p.listing.modeless {
		return nil
	}
	var answer struct{ Mode string } // sr knows only some
	err := p.client.Do(sr.WithParams(ctx, sr.DefaultToGlobal), http.MethodGet, "/mode/"+url.PathEscape(subject), nil, &answer)
	if answer.Mode != "" && answer.Mode != "READWRITE" {
		return provider.Refusal(fmt.Sprintf("the registry is in %s mode for this subject. Have it set to READWRITE", answer.Mode))
	}
	return unlessDeclined(err)
}

// demands reports whether one level refuses all that another does.
func demands(level, other string) bool {
	way, transitive := strings.CutSuffix(level, "_transitive")
	otherWay, otherTransitive := strings.CutSuffix(other, "_transitive")
	return other == "none" || (way == otherWay || way == "full" && other != "") && (transitive || !otherTransitive)
}

func incompatible(c provider.Change, level string, messages []string) provider.Refusal {
	// Confluent ends its reasons with the whole of the old schema, which the plan's diff shows better.
	messages = slices.DeleteFunc(messages, func(m string) bool { return strings.HasPrefix(m, "{oldSchema:") })
	reasons := cmp.Or(strings.Join(strings.Fields(strings.Join(messages, "; ")), " "), "the registry gives no reason")
	if c.Creates() { // there is nothing to be incompatible with
		return provider.Refusal(fmt.Sprintf("the registry does not take the schema: %.1000s", reasons))
	}
	return provider.Refusal(fmt.Sprintf("the schema is incompatible under %s: %.1000s. Make it compatible, or change compatibility", cmp.Or(level, "the registry's level"), reasons))
}

func subjectsOf(changes []provider.Change, chosen func(provider.Change) bool) map[string]bool {
	subjects := map[string]bool{}
	for _, c := range changes {
		subjects[c.Name] = chosen(c)
	}
	return subjects
}
