package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// ansibleModule is a module of ansible-kafka-admin.
type ansibleModule struct {
	// list is the argument that holds its resources, if it takes several.
	list string
	read func(t ansibleTask, arguments *node)
}

var ansibleModules = map[string]ansibleModule{
	"kafka_topic":  {"", ansibleTask.readTopic},
	"kafka_topics": {"topics", ansibleTask.readTopic},
	"kafka_acl":    {"", ansibleTask.readACL},
	"kafka_acls":   {"acls", ansibleTask.readACL},
	"kafka_quotas": {"entries", ansibleTask.readQuota},
	"kafka_lib":    {"", ansibleTask.readEither},
	"kafka_user":   {}, "kafka_users": {}, "kafka_consumer_group": {},
}

// taskLists holds the keys of a play, or of a block, that lead to tasks.
var taskLists = []string{"pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"}

// moduleName drops the name of the collection.
func moduleName(key string) string { return key[strings.LastIndex(key, ".")+1:] }

// isAnsible holds for a playbook, and for a role's list of tasks.
func isAnsible(root *node) bool {
	return slices.ContainsFunc(root.elements(), func(item *node) bool {
		return slices.ContainsFunc(item.pairs(), func(e entry) bool {
			_, isModule := ansibleModules[moduleName(e.key)]
			return isModule && (e.value.is(mapping) || item.hasAny("args") || strings.Contains(e.value.text, "=")) ||
				slices.Contains(taskLists, e.key) && isAnsible(e.value)
		})
	})
}

func readAnsible(c *conversion, roots []*node) {
	for _, root := range roots {
		ansibleTask{conversion: c}.walk(root)
	}
}

// ansibleTask is what is known where a task runs.
type ansibleTask struct {
	*conversion
	variables   map[string]*node
	conditional bool
	// module is the one that it calls, and all the principals of that call's cluster.
	module entry
	all    *principalSet
}

func (t ansibleTask) with(variables ...entry) ansibleTask {
	inherited := t.variables
	t.variables = map[string]*node{}
	maps.Copy(t.variables, inherited)
	for _, e := range variables {
		t.variables[e.key] = e.value
	}
	return t
}

func (t ansibleTask) walk(tasks *node) {
	for _, task := range tasks.elements() {
		for _, e := range task.pairs() {
			inner := t.with(task.get("vars").pairs()...)
			inner.conditional = t.conditional || task.hasAny("when") || e.key == "rescue" || e.key == "handlers"
			if _, isModule := ansibleModules[moduleName(e.key)]; isModule {
				inner.module, inner.module.key = e, moduleName(e.key)
				inner.loop(task)
			} else if slices.Contains(taskLists, e.key) {
				inner.walk(e.value)
			}
		}
	}
}

const useExport = "Write it from the cluster with topicsync export"

func (t ansibleTask) leaveOut(at place, reason string) { t.omit(at, "this "+t.module.key, reason) }

// loop reads a task once, or once for each of its items.
func (t ansibleTask) loop(task *node) {
	arguments := &node{place: t.module.place, shape: mapping, entries: slices.Concat(t.module.value.pairs(), task.get("args").pairs())}
	looping := slices.IndexFunc(task.pairs(), func(e entry) bool { return e.key == "loop" || strings.HasPrefix(e.key, "with_") })
	switch {
	case ansibleModules[t.module.key].read == nil:
		t.leaveOut(t.module.place, noCounterpart)
	case t.conditional:
		t.leaveOut(t.module.place, "it runs only under a condition. "+useExport)
	case t.module.value.is(scalar):
		t.leaveOut(t.module.place, "its arguments are on one line. Write them as a map")
	case looping < 0:
		t.call(arguments)
	default:
		e := task.entries[looping]
		items := t.fill(e.value, 0)
		if !items.is(list) || !slices.Contains([]string{"loop", "with_items", "with_list"}, e.key) {
			t.leaveOut(e.place, "its loop is not over a plain list. "+useExport)
			return
		}
		for _, item := range items.items {
			t.with(entry{key: cmp.Or(task.textAt("loop_control", "loop_var"), "item"), value: item}).call(arguments)
		}
	}
}

func (t ansibleTask) call(written *node) {
	module, arguments := ansibleModules[t.module.key], t.fill(written, 0)
	cluster := strings.TrimSpace(arguments.textAt("bootstrap_servers") + cmp.Or(arguments.get("bootstrap_servers"), &node{}).expression)
	t.noteCluster("Ansible", cluster, t.module.place, "this "+t.module.key)
	t.all = t.principalsIn("Ansible " + cluster)
	if arguments.hasAny("mark_others_as_absent") && !slices.Contains([]string{"false", "no"}, strings.ToLower(arguments.textAt("mark_others_as_absent"))) {
		t.omit(t.module.place, "mark_others_as_absent", "topicsync removes nothing that it does not own")
	}
	resources := []*node{arguments}
	if module.list != "" {
		if resources = []*node{arguments.get(module.list)}; !resources[0].is(computed) {
			t.expect(resources[0], list, module.list)
			resources = resources[0].elements()
		}
	}
	for _, r := range resources {
		switch {
		case r.is(computed) || r.get("state").is(computed):
			t.leaveOut(r.place, notInPlaybook)
		case r.textAt("state") == "absent":
			t.leaveOut(r.place, "it has state: absent, and import removes nothing")
		case t.expect(r, mapping, "each of "+module.list):
			module.read(t, r)
		}
	}
}

var reference = regexp.MustCompile(`\{\{\s*(\w+(?:\.\w+)*)\s*(?:\|\s*(?:int|string)\s*)?\}\}`)

const (
	notInPlaybook = "its value is not in the playbook. " + useExport
	// maxReferences ends a variable that refers to itself.
	maxReferences = 8
)

// fill gives a value the variables of its own play, task and loop. One that needs more is computed.
func (t ansibleTask) fill(n *node, depth int) *node {
	filled := new(*n)
	filled.items, filled.entries = slices.Clone(n.items), slices.Clone(n.entries)
	for i, item := range n.items {
		filled.items[i] = t.fill(item, depth)
	}
	for i, e := range n.entries {
		filled.entries[i].value = t.fill(e.value, depth)
	}
	if whole := reference.FindString(n.text); whole != "" && whole == strings.TrimSpace(n.text) {
		if found := t.lookUp(whole, depth); found != nil {
			return found
		}
	}
	filled.text = reference.ReplaceAllStringFunc(n.text, func(written string) string {
		if found := t.lookUp(written, depth); found.is(scalar) {
			return found.text
		}
		return written
	})
	if strings.Contains(filled.text, "{{") || strings.Contains(filled.text, "{%") {
		return &node{place: n.place, shape: computed, expression: n.text, unknownBecause: notInPlaybook}
	}
	return filled
}

func (t ansibleTask) lookUp(written string, depth int) *node {
	path := strings.Split(reference.FindStringSubmatch(written)[1], ".")
	if found := t.variables[path[0]].get(path[1:]...); found != nil && depth < maxReferences {
		return t.fill(found, depth+1)
	}
	return nil
}

// has reports whether some arguments are there and are known, and says why if not.
func (t ansibleTask) has(arguments *node, keys ...string) bool {
	for _, key := range keys {
		switch n := arguments.get(key); {
		case n.is(computed):
			t.leaveOut(n.place, notInPlaybook)
			return false
		case n.empty():
			t.fail(arguments.place, "this %s has no %s. Add one", t.module.key, key)
			return false
		}
	}
	return true
}

func (t ansibleTask) readEither(arguments *node) {
	if arguments.get("resource").is(computed) {
		t.leaveOut(arguments.place, notInPlaybook)
	} else if arguments.textAt("resource") == "acl" {
		t.readACL(arguments)
	} else {
		t.readTopic(arguments)
	}
}

func (t ansibleTask) readTopic(arguments *node) {
	if !t.has(arguments, "name") {
		return
	}
	d := t.newTopic(arguments.textAt("name"), arguments.get("name").place)
	for _, e := range arguments.pairs() {
		switch {
		case e.key == "options":
			t.setConfig(d, e)
		case e.value.text == "0": // the module's way to leave a count alone
		case e.key == "partitions":
			t.set(d, resource.Partitions, e)
		case e.key == "replica_factor":
			t.set(d, resource.ReplicationFactor, e)
		}
	}
}

func (t ansibleTask) readACL(arguments *node) {
	operationKey, given := "acl_operation", []string{"name", "acl_principal"}
	if arguments.hasAny("acl_operations") {
		operationKey = "acl_operations"
	}
	for _, key := range []string{"acl_resource_type", "acl_pattern_type", "acl_host", "acl_permission"} {
		if arguments.hasAny(key) {
			given = append(given, key)
		}
	}
	if !t.has(arguments, append(given, operationKey)...) {
		t.all.markPartial()
		return
	}
	text, operations := arguments.textAt, resource.Members(arguments.textAt(operationKey))
	for _, item := range arguments.get(operationKey).elements() {
		operations = append(operations, cmp.Or(item.text, item.expression))
	}
	kind := cmp.Or(text("acl_resource_type"), "topic")
	if kind == "broker" {
		kind = resource.ClusterResource
	}
	t.principal(t.all, text("acl_principal"), arguments.place).addEach(acl{
		place: arguments.place, resource: kind, name: text("name"), pattern: text("acl_pattern_type"), host: text("acl_host"), permission: text("acl_permission"),
	}, operations...)
}

func (t ansibleTask) readQuota(arguments *node) {
	if !t.has(arguments, "entity", "quotas") {
		return
	}
	entity := arguments.get("entity")
	if entity.get("user").is(computed) || entity.get("client").is(computed) {
		t.leaveOut(entity.place, notInPlaybook)
		return
	}
	d := t.principal(t.all, resource.Entity{User: entity.textAt("user"), ClientID: entity.textAt("client")}.Name(), arguments.place)
	for _, quota := range arguments.get("quotas").pairs() {
		if !quota.value.is(null) {
			t.set(d, resource.QuotaPrefix+quota.key, quota)
		}
	}
}
