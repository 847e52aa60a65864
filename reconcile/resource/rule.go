package resource

// RuleKind is the kind of a document that holds a guardrail and is no resource.
const RuleKind = "Rule"

// Rule is a guardrail as it is written. Match and Require are in CEL.
type Rule struct {
	Name string
	File string
	// Line is where the rule starts; MatchLine and RequireLine are those of its expressions.
	Line, MatchLine, RequireLine int
	// Match is empty in a rule for every definition.
	Match, Require string
	Message        string
	Severity       Severity
	// Clusters is nil if it names none.
	Clusters []string
	// Within starts the path of every file that it reaches.
	Within string
	// Invalid says that its document has an error, which has been reported.
	Invalid bool
}
