package plan

// This file is the three-way rule of docs/reference/drift.md. Everything particular to a broker,
// or to a crash, has been folded into the state by then: see gather.go.

// fieldState is all that the rule knows of one field.
type fieldState struct {
	// offered says that Git has taken a value which our proposal showed.
	offered bool
	// unreadable says that the cluster has no one value to compare.
	unreadable bool
	// same says that the cluster has Git's value.
	same bool
	// gitMoved and liveMoved compare each side with what it had when the two last agreed.
	gitMoved, liveMoved bool
	// unadopted says that they never have: the cluster's value is from before it was ours.
	unadopted bool
}

// verdict is what becomes of a field. carry.go carries each out.
type verdict int

const (
	accept verdict = iota
	hold
	agree
	keep
	takeOver
	write
	drift
	conflict
)

// decide is the rule. The first row that fits decides.
func decide(f fieldState) verdict {
	switch {
	case f.offered:
		// First, so that no state of the cluster can turn a merge into a write.
		return accept
	case f.unreadable:
		// Before any comparison, so that unreadable is never taken for absent.
		return hold
	case f.same:
		// Before asking who moved: however they came to agree, there is nothing to do.
		return agree
	case !f.gitMoved && !f.liveMoved:
		// They differ as they did before, as when the broker clamps a value. A write would only repeat.
		return keep
	case f.unadopted:
		// Before write, so that a definition alone never overwrites what someone else set.
		return takeOver
	case !f.liveMoved:
		// The cluster still has the agreed value, so no hand change is lost.
		return write
	case !f.gitMoved:
		// No commit asked for anything, so only a policy or a person may undo it.
		return drift
	default:
		// Git wins, but behind the data guard: its author had not seen the value that it replaces.
		return conflict
	}
}
