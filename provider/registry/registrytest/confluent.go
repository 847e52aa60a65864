// Package registrytest emulates Confluent Schema Registry, after its API reference, for what Apicurio
// does another way: soft deletion, respelling, modes, paging, an identity, and reasons for an incompatibility.
package registrytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Confluent is an http.Handler. Its fields may be changed between requests.
type Confluent struct {
	// KafkaID is that of the cluster that holds its data.
	KafkaID string
	// Mode is READWRITE if it is empty.
	Mode string
	// MaxListed, if set, cuts each listing of subjects.
	MaxListed int

	mu sync.Mutex
	// schemas holds each by its ID less one, whatever became of its subjects.
	schemas  []schema
	subjects map[string][]version
	levels   map[string]string
	routes   http.ServeMux
}

type schema struct {
	Schema     string      `json:"schema"`
	Type       string      `json:"schemaType,omitempty"`
	References []reference `json:"references,omitempty"`
}

type reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

type version struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
	ID      int    `json:"id"`
	schema
	deleted bool
}

type object = map[string]any

// failure is an answer whose HTTP status is the first three digits of its code.
type failure struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

// New returns an empty registry, whose level is BACKWARD.
func New(kafkaID string) *Confluent {
	c := &Confluent{KafkaID: kafkaID, subjects: map[string][]version{}, levels: map[string]string{}}
	mode := func(string, *http.Request) any { return object{"mode": cmp.Or(c.Mode, "READWRITE")} }
	for pattern, answer := range map[string]func(subject string, r *http.Request) any{
		"/":                  func(string, *http.Request) any { return failure{404, "HTTP 404 Not Found"} },
		"GET /mode":          mode,
		"GET /mode/{s}":      mode,
		"GET /config":        func(string, *http.Request) any { return object{"compatibilityLevel": "BACKWARD"} },
		"GET /config/{s}":    c.level,
		"GET /subjects":      c.list,
		"POST /subjects/{s}": c.lookUp,

		"GET /v1/metadata/id":                         c.identity,
		"GET /schemas/ids/{id}":                       c.byID,
		"GET /schemas/ids/{id}/versions":              c.uses,
		"GET /subjects/{s}/versions":                  c.numbers,
		"GET /subjects/{s}/versions/{v}":              c.version,
		"GET /subjects/{s}/versions/{v}/referencedby": c.referencedBy,
		"POST /compatibility/subjects/{s}/versions":   c.check,

		"PUT /config/{s}":             c.writing(c.setLevel),
		"DELETE /config/{s}":          c.writing(c.resetLevel),
		"POST /subjects/{s}/versions": c.writing(c.register),
		"DELETE /subjects/{s}":        c.writing(c.delete),
	} {
		c.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body := answer(r.PathValue("s"), r)
			if f, failed := body.(failure); failed {
				status, _ := strconv.Atoi(strconv.Itoa(f.Code)[:3])
				w.WriteHeader(status)
			}
			_ = json.NewEncoder(w).Encode(body) // the client has gone
		})
	}
	return c
}

func (c *Confluent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.routes.ServeHTTP(w, r)
}

func (c *Confluent) writing(write func(string, *http.Request) any) func(string, *http.Request) any {
	return func(subject string, r *http.Request) any {
		if cmp.Or(c.Mode, "READWRITE") != "READWRITE" {
			return failure{42205, "Subject " + subject + " is in read-only mode"}
		}
		return write(subject, r)
	}
}

func (c *Confluent) identity(string, *http.Request) any {
	return object{"scope": object{"path": []string{}, "clusters": object{"kafka-cluster": c.KafkaID, "schema-registry-cluster": "schema-registry"}}}
}

func noSubject(subject string) failure { return failure{40401, "Subject '" + subject + "' not found."} }

func (c *Confluent) live(subject string) []version {
	return slices.DeleteFunc(slices.Clone(c.subjects[subject]), func(v version) bool { return v.deleted })
}

func (c *Confluent) all() (versions []version) {
	for _, subject := range slices.Sorted(maps.Keys(c.subjects)) {
		versions = append(versions, c.live(subject)...)
	}
	return versions
}

func (c *Confluent) list(_ string, r *http.Request) any {
	names := []string{}
	for _, v := range c.all() {
		names = append(names, v.Subject)
	}
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	names = slices.Compact(names)
	names = names[min(offset, len(names)):]
	return names[:min(len(names), cmp.Or(limit, len(names)), cmp.Or(c.MaxListed, len(names)))]
}

func (c *Confluent) numbers(subject string, _ *http.Request) any {
	var numbers []int
	for _, v := range c.live(subject) {
		numbers = append(numbers, v.Version)
	}
	if numbers == nil {
		return noSubject(subject)
	}
	return numbers
}

func (c *Confluent) version(subject string, r *http.Request) any {
	versions := c.live(subject)
	if len(versions) == 0 {
		return noSubject(subject)
	}
	for _, v := range slices.Backward(versions) {
		if asked := r.PathValue("v"); asked == "latest" || asked == strconv.Itoa(v.Version) {
			return v
		}
	}
	return failure{40402, "Version " + r.PathValue("v") + " not found."}
}

func (c *Confluent) byID(_ string, r *http.Request) any {
	if id, _ := strconv.Atoi(r.PathValue("id")); id > 0 && id <= len(c.schemas) && c.schemas[id-1].Schema != "" {
		return c.schemas[id-1]
	}
	return failure{40403, "Schema not found"}
}

func (c *Confluent) uses(_ string, r *http.Request) any {
	uses := []object{}
	for _, v := range c.all() {
		if strconv.Itoa(v.ID) == r.PathValue("id") {
			uses = append(uses, object{"subject": v.Subject, "version": v.Version})
		}
	}
	return uses
}

func (c *Confluent) referrers(subject, number string) []int {
	ids := []int{}
	for _, v := range c.all() {
		if slices.ContainsFunc(v.References, func(r reference) bool { return r.Subject == subject && strconv.Itoa(r.Version) == number }) {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

func (c *Confluent) referencedBy(subject string, r *http.Request) any {
	return c.referrers(subject, r.PathValue("v"))
}

func (c *Confluent) level(subject string, _ *http.Request) any {
	if level := c.levels[subject]; level != "" {
		return object{"compatibilityLevel": level}
	}
	return failure{40408, "Subject '" + subject + "' does not have subject-level compatibility configured"}
}

func (c *Confluent) setLevel(subject string, r *http.Request) any {
	var body struct{ Compatibility string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || !regexp.MustCompile(`^(NONE|(BACKWARD|FORWARD|FULL)(_TRANSITIVE)?)$`).MatchString(body.Compatibility) {
		return failure{42203, "Invalid compatibility level"}
	}
	c.levels[subject] = body.Compatibility
	return object{"compatibility": body.Compatibility}
}

func (c *Confluent) resetLevel(subject string, r *http.Request) any {
	if c.levels[subject] == "" {
		return noSubject(subject)
	}
	defer delete(c.levels, subject)
	return c.level(subject, r)
}

// delete is soft, unless it is repeated with permanent=true.
func (c *Confluent) delete(subject string, r *http.Request) any {
	numbers := c.numbers(subject, r)
	for _, v := range c.live(subject) {
		if len(c.referrers(subject, strconv.Itoa(v.Version))) > 0 {
			return failure{42206, fmt.Sprintf("One or more references exist to the schema {subject=%s,version=%d}.", subject, v.Version)}
		}
	}
	for i, v := range c.subjects[subject] {
		if c.subjects[subject][i].deleted = true; v.deleted && r.FormValue("permanent") == "true" {
			c.schemas[v.ID-1] = schema{}
		}
	}
	delete(c.levels, subject)
	return numbers
}

func (c *Confluent) lookUp(subject string, r *http.Request) any {
	s, problem := c.parse(r)
	if problem != nil {
		return *problem
	} else if len(c.live(subject)) == 0 {
		return noSubject(subject)
	}
	for _, v := range c.live(subject) {
		if v.is(s) {
			return v
		}
	}
	return failure{40403, "Schema not found"}
}

func (c *Confluent) check(subject string, r *http.Request) any {
	s, problem := c.parse(r)
	if problem != nil {
		return *problem
	}
	reasons := c.incompatibilities(subject, s)
	if r.FormValue("verbose") != "true" {
		return object{"is_compatible": len(reasons) == 0}
	}
	return object{"is_compatible": len(reasons) == 0, "messages": reasons}
}

// register changes nothing for a schema that the subject has, however old.
func (c *Confluent) register(subject string, r *http.Request) any {
	s, problem := c.parse(r)
	if problem != nil {
		return *problem
	}
	for _, v := range c.live(subject) {
		if v.is(s) {
			return object{"id": v.ID}
		}
	}
	if reasons := c.incompatibilities(subject, s); len(reasons) > 0 {
		return failure{409, "Schema being registered is incompatible with an earlier schema for subject \"" + subject + "\", details: [" + strings.Join(reasons, ", ") + "]"}
	}
	id := slices.IndexFunc(c.schemas, s.is) + 1
	if id == 0 {
		c.schemas = append(c.schemas, s)
		id = len(c.schemas)
	}
	c.subjects[subject] = append(c.subjects[subject], version{Subject: subject, Version: len(c.subjects[subject]) + 1, ID: id, schema: s})
	return object{"id": id}
}
