package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

const (
	classSetting = "connector.class"
	tasksSetting = "tasks.max"
)

// isConnector claims Strimzi's and Jikkou's objects, and the bodies that Connect's REST API takes.
func isConnector(root *node) bool {
	return isObject(root, "KafkaConnector", "kafka.strimzi.io", "eventstreams.ibm.com", "kafka.jikkou.io") ||
		!root.hasAny("apiVersion", "kind") && (root.get(classSetting) != nil || root.get("config", classSetting) != nil)
}

func readConnectors(c *conversion, roots []*node) {
	on := map[string][]*draft{}
	for _, root := range roots {
		if root.get("apiVersion") == nil {
			c.readConnectJSON(root)
		} else if d := c.newObject(resource.Connector, root); d != nil {
			c.readConnectorSpec(d, root.get("spec"))
			labels := root.get("metadata", "labels")
			if name := cmp.Or(labels.textAt("strimzi.io/cluster"), labels.textAt("eventstreams.ibm.com/cluster"), labels.textAt("kafka.jikkou.io/connect-cluster")); name != "" {
				on[name] = append(on[name], d)
			}
		}
	}
	if len(on) < 2 {
		return // a cluster's only Connect needs no naming
	}
	for name, drafts := range on {
		c.report(resource.Warning, drafts[0].place, "the files name several Connect clusters, so this one's connectors keep connect: "+name+". Give it that name in the configuration")
		for _, d := range drafts {
			d.values = append(d.values, value{d.place, resource.ConnectCluster, name})
		}
	}
}

func (c *conversion) readConnectorSpec(d *draft, spec *node) {
	// What the spec says wins over the same in its config.
	overridden := []string{"name"}
	if spec.hasAny("class", "connectorClass") {
		overridden = append(overridden, classSetting)
	}
	if !spec.get("tasksMax").empty() {
		overridden = append(overridden, tasksSetting)
	}
	for _, e := range spec.pairs() {
		switch {
		case e.value.empty():
		case e.key == "class" || e.key == "connectorClass":
			c.set(d, resource.ConnectorClass, e)
		case e.key == "tasksMax":
			c.set(d, resource.ConfigPrefix+tasksSetting, e)
		case e.key == "version":
			c.set(d, resource.ConfigPrefix+"connector.plugin.version", e)
		case e.key == "state":
			c.set(d, resource.ConnectorState, e)
		case e.key == "pause":
			if strings.EqualFold(e.value.text, "true") && spec.get("state").empty() {
				d.values = append(d.values, value{e.place, resource.ConnectorState, "paused"})
			}
		case e.key == "config":
			c.setConnectorConfig(d, e.value, overridden...)
		default:
			c.omit(e.place, d.part(e.key), noCounterpart)
		}
	}
}

// readConnectJSON takes the body of a POST, which has a name and a config, or of a PUT, which is the config alone.
func (c *conversion) readConnectJSON(root *node) {
	config := root
	if root.get(classSetting) == nil {
		config = root.get("config")
	}
	name := cmp.Or(root.textAt("name"), config.textAt("name"))
	if name == "" {
		name = strings.TrimSuffix(filepath.Base(root.file), filepath.Ext(root.file))
		c.report(resource.Warning, root.place, "this connector has no name, so it is named "+name+" after its file. Change that if it has another on Connect")
	}
	d := c.newDraft(resource.Connector, name, root.place)
	if c.setConnectorConfig(d, config, "name"); config == root {
		return
	}
	for _, e := range root.pairs() {
		switch e.key {
		case "name", "config", "tasks", "type": // Connect adds the last two when it is asked
		case "initial_state":
			c.set(d, resource.ConnectorState, e)
		default:
			c.omit(e.place, d.part(e.key), noCounterpart)
		}
	}
}

// setConnectorConfig leaves literal secrets to the reader of definitions, which refuses the connector without quoting them.
func (c *conversion) setConnectorConfig(d *draft, config *node, overridden ...string) {
	d.failed = !c.expect(config, mapping, "config") || d.failed
	for _, e := range dotted("", config) {
		switch {
		case slices.Contains(overridden, e.key):
		case e.key == classSetting:
			c.set(d, resource.ConnectorClass, e)
		default:
			c.set(d, resource.ConfigPrefix+e.key, e)
		}
	}
}
