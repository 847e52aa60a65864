package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

// versioned holds the fields that make up a version, and so are written together.
var versioned = []string{resource.SchemaText, resource.SchemaType, resource.References}

func registers(c provider.Change) bool {
	return !c.Deletes() && slices.ContainsFunc(versioned, func(field string) bool { _, set := c.Set[field]; return set })
}

// valueOf returns what a field is to be once a change is made.
func valueOf(c provider.Change, field string) string {
	if value, set := c.Set[field]; set {
		return value.Text
	}
	return c.Before.Fields[field]
}

// referencesOf prefers Git's spelling of those that stay, so that a new version takes the latest of each.
func referencesOf(c provider.Change) string {
	if _, set := c.Set[resource.References]; !set && c.Before.Matches[resource.References] {
		return c.Declared[resource.References]
	}
	return valueOf(c, resource.References)
}

// schemaOf returns the version that a change registers.
func (p *Provider) schemaOf(ctx context.Context, c provider.Change) (schema sr.Schema, err error) {
	digest := valueOf(c, resource.SchemaText)
	schema.Schema, schema.Type = cmp.Or(c.Texts[digest], c.Before.Texts[digest]), typeOf(valueOf(c, resource.SchemaType))
	schema.References, err = p.resolve(ctx, referencesOf(c))
	return schema, err
}

// Apply implements provider.Provider. The reconciler sends a subject only after those that it refers to.
func (p *Provider) Apply(ctx context.Context, changes []provider.Change, proceed func() error) []provider.Result {
	began := time.Now()
	return few.Map(changes, func(c provider.Change) provider.Result {
		w := &write{Provider: p, Change: c, began: began, proceed: proceed, result: provider.Result{Refused: map[string]string{}, Failed: map[string]string{}}}
		if c.Deletes() {
			w.note(w.delete(ctx), resource.Exists)
		} else {
			w.update(ctx)
		}
		return w.result
	})
}

// write is one change as it is made.
type write struct {
	*Provider
	provider.Change
	began   time.Time
	proceed func() error
	result  provider.Result
}

// note gives an error, if there is one, to those of the fields that were to be written.
func (w *write) note(err error, fields ...string) {
	if err = plain(err); err == nil {
		return
	} else if w.Creates() {
		fields = []string{resource.Exists}
	}
	for _, field := range fields {
		if _, set := w.Set[field]; set && isRefusal(err) {
			w.result.Refused[field] = err.Error()
		} else if set {
			w.result.Failed[field] = err.Error()
		}
	}
}

func (w *write) readAgain(ctx context.Context) (resource.Live, sr.SubjectSchema) {
	return (&reader{Provider: w.Provider}).read(ctx, provider.Want{Key: w.Key, Declared: w.Declared, Texts: w.Texts})
}

// await reads until a write shows, since the node that answers may lag behind the one that took it.
func (w *write) await(ctx context.Context, shows func(resource.Live, sr.SubjectSchema) bool) bool {
	for deadline, pause := time.Now().Add(w.showWithin), 20*time.Millisecond; ; pause *= 2 {
		live, version := w.readAgain(ctx)
		if w.result.After = live; live.Unreadable == "" && shows(live, version) {
			return true
		} else if time.Now().After(deadline) || !sleep(ctx, pause) {
			return false
		}
	}
}

// writing returns the context for a request that overwrites a field. It may wait for its turn, or
// for a rate limit, so it is only then that an old read is repeated.
func (w *write) writing(ctx context.Context, field string) context.Context {
	return context.WithValue(ctx, proceedKey{}, func() error {
		if time.Since(w.began) >= w.freshFor {
			now, _ := w.readAgain(ctx)
			if now.Unreadable == "" && now.Found != w.Before.Found {
				return errors.New("not sent, since it has just been created or deleted outside Git")
			} else if err := w.Overtaken(field, now); err != nil {
				return err
			}
		}
		return w.proceed()
	})
}

func (w *write) delete(ctx context.Context) error {
	if w.listing.modeless {
		return provider.Refusal("this registry deletes only for good, which topicsync never does")
	}
	if reason, err := w.whyNeeded(ctx, w.Name, nil); err != nil {
		return fmt.Errorf("not sent, since it is not known what refers to it: %s", plain(err).Error())
	} else if reason != "" {
		return provider.Refusal(reason)
	}
	if _, err := w.client.DeleteSubject(w.writing(ctx, resource.SchemaText), w.Name, sr.SoftDelete); err != nil && !isMissing(err) {
		return err
	} else if !w.await(ctx, func(live resource.Live, _ sr.SubjectSchema) bool { return !live.Found }) {
		return errors.New(cmp.Or(w.result.After.Unreadable, "the registry accepted the deletion, but still has the subject"))
	}
	return nil
}

// update sets the level first, so that the new version is judged by it.
func (w *write) update(ctx context.Context) {
	var schema sr.Schema
	var err error
	if registers(w.Change) {
		schema, err = w.prepare(ctx)
	}
	level, setsLevel := w.Set[resource.Compatibility]
	if err == nil && setsLevel {
		err = w.setLevel(ctx, level)
	}
	if err != nil {
		w.note(err, w.Set.Names()...)
		return
	}
	if registers(w.Change) {
		err = w.register(ctx, schema)
		w.note(err, versioned...)
	}
	if w.Creates() && setsLevel && isRefusal(err) {
		_ = w.setLevel(ctx, resource.Value{}) // or it would be left on a subject that nobody owns
	} else if setsLevel && (err == nil || !w.Creates()) {
		w.note(w.awaitLevel(ctx, level), resource.Compatibility)
	}
}

func (w *write) prepare(ctx context.Context) (sr.Schema, error) {
	schema, err := w.schemaOf(ctx, w.Change)
	if err != nil {
		return schema, err
	}
	reason, err := w.whyFutile(ctx, w.Change, schema)
	if reason != "" {
		err = provider.Refusal(reason)
	}
	return schema, err
}

func (w *write) setLevel(ctx context.Context, level resource.Value) error {
	if level.Text == "none" && w.listing.modeless && cmp.Or(w.listing.level, "none") != "none" {
		return provider.Refusal(fmt.Sprintf("this registry cannot exempt a subject from its own level, %s. Declare another compatibility, or lift that level", w.listing.level))
	}
	ctx, to := w.writing(ctx, resource.Compatibility), sr.SetCompatibility{Level: sr.CompatNone}
	var err error
	if level.IsSet {
		_ = to.Level.UnmarshalText([]byte(level.Text)) // a definition can have no other
	} else if err = w.client.ResetCompatibility(ctx, w.Name)[0].Err; !isUnserved(err) || !w.listing.modeless {
		return unless(isMissing(err), err)
	}
	// Apicurio takes none to mean that the subject's own is to go, and answers 404 if it has none.
	err = w.client.SetCompatibility(ctx, to, w.Name)[0].Err
	return unless(w.listing.modeless && to.Level == sr.CompatNone && rest.StatusOf(err) == http.StatusNotFound, err)
}

func unless(harmless bool, err error) error {
	if harmless {
		return nil
	}
	return err
}

func (w *write) awaitLevel(ctx context.Context, level resource.Value) error {
	shows := func(live resource.Live, _ sr.SubjectSchema) bool {
		own := live.Fields.Get(resource.Compatibility)
		// Some registries answer with their own level for a subject that has none.
		return live.Found && (own == level || !own.IsSet && level.Text == "none" && w.listing.modeless || !level.IsSet && own.Text == w.listing.level)
	}
	if shows(w.result.After, sr.SubjectSchema{}) || w.await(ctx, shows) {
		return nil
	}
	return errors.New(cmp.Or(w.result.After.Unreadable, "the registry accepted the level, but does not show it"))
}

func (w *write) register(ctx context.Context, schema sr.Schema) error {
	id, err := w.client.RegisterSchema(w.writing(ctx, resource.SchemaText), w.Name, schema, -1, -1)
	if err != nil {
		return err
	}
	sent, _ := digestOf(schema) // it was read once already
	var got sr.SubjectSchema
	w.await(ctx, func(live resource.Live, version sr.SubjectSchema) bool {
		got = version
		return live.Found && version.ID == id
	})
	after := w.result.After
	text := after.Fields[resource.SchemaText]
	isNew := got.ID == id && text != w.Before.Fields[resource.SchemaText]
	switch {
	case after.Unreadable != "":
		return errors.New(after.Unreadable)
	case !after.Found:
		return errors.New("the registry accepted the schema, but does not show the subject")
	case text != sent && !after.Matches[resource.SchemaText] && !isNew:
		problem := fmt.Sprintf("the registry accepted the schema, but its latest version is another, number %d. Commit a schema that differs from every version that it has", got.Version)
		if text == w.Before.Fields[resource.SchemaText] {
			return provider.Refusal(problem)
		}
		return errors.New(problem)
	case got.Type != schema.Type:
		return fmt.Errorf("the registry took the schema for %s, going by its text. Give a JSON Schema a $schema", typeText(got.Type))
	case !sameReferences(got.References, schema.References):
		return errors.New("the registry gave the schema the references of another with the same text. Change the schema's text, if only a doc")
	}
	return nil
}
