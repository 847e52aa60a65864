package resource

import "strconv"

// TeamKind is the kind of a document that says who owns what, and is no resource.
const TeamKind = "Team"

// Team owns some names, and a folder in which to define them.
type Team struct {
	Name string
	File string
	Line int
	// Path is its folder, from the repository's root.
	Path string
	// Owns holds name patterns.
	Owns      []string
	Reviewers []string
	// Notify names a channel of the configuration.
	Notify string
	// Budget is the most that it may have on each cluster. A figure below zero is no limit.
	Budget Use
}

// Use counts topics and their partitions.
type Use struct {
	Topics     int `json:"topics"`
	Partitions int `json:"partitions"`
}

// UseOf returns what a resource with some values counts for. One whose partitions are not given has at least one.
func UseOf(kind string, fields Fields) Use {
	if kind != Topic.Name && kind != PulsarTopic.Name {
		return Use{}
	}
	partitions, _ := strconv.Atoi(fields[Partitions])
	return Use{1, max(partitions, 1)}
}

// Plus adds another use.
func (u Use) Plus(other Use) Use {
	return Use{u.Topics + other.Topics, u.Partitions + other.Partitions}
}
