package providertest

import "topicsync/reconcile/resource"

// sink is a connector that comes with Kafka, in a state and with pairs of settings.
func sink(state string, settings ...string) resource.Fields {
	fields := resource.Fields{"class": "FileStreamSink", "state": state, "config.topics.regex": "conformance-none"}
	for i := 0; i < len(settings); i += 2 {
		fields[resource.ConfigPrefix+settings[i]] = settings[i+1]
	}
	return fields
}

var connectorCases = []Case{
	{
		Name: "settings are changed, added and removed",
		Versions: []resource.Fields{
			sink("stopped", "tasks.max", "1", "errors.tolerance", "all"),
			sink("stopped", "tasks.max", "2", "note", " ünï \"code\"\n", "empty", "", "db.password", "${vault:db:password}"),
		},
		Field: "config.tasks.max", Value: resource.Of("3"),
	},
	{
		Name:     "it goes through every state",
		Versions: []resource.Fields{sink("running"), sink("paused", "tasks.max", "1"), sink("stopped"), sink("running", "tasks.max", "1")},
		Field:    "state", Value: resource.Of("paused"),
	},
	{
		Name: "its class changes",
		Versions: []resource.Fields{
			sink("paused"),
			{"class": "org.apache.kafka.connect.file.FileStreamSinkConnector", "state": "paused", "config.topics.regex": "conformance-none", "config.note": "a"},
		},
		Field: "config.note",
	},
	{
		Name:     "it is deleted by hand",
		Versions: []resource.Fields{sink("stopped")},
		Field:    resource.Exists, Value: resource.Absent,
	},
}
