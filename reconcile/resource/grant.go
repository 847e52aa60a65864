package resource

// The lists of principals that a Topic may have.
const (
	Readers = "readers"
	Writers = "writers"
)

// ListOperations gives the operation that each list is for. Both allow describe as well.
var ListOperations = map[string]string{Readers: "read", Writers: "write"}

// GrantField returns the field of a principal that allows an operation on a topic.
func GrantField(operation, topic string) string {
	return ACL{Operation: operation, Resource: "topic", Name: topic, Host: AnyHost}.Field()
}
