// Package rule checks definitions against guardrails written in CEL.
package rule

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	celast "cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/interpreter"

	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// costLimit bounds one expression on one definition. A scan of ten thousand ACLs fits.
const costLimit = 1_000_000

// Set is some rules, ready to be checked. The zero Set has none.
type Set struct {
	rules  []compiled
	impact *impact.Impact
}

type compiled struct {
	resource.Rule
	// A nil program is one that did not compile.
	match, require cel.Program
	// reads holds the variables that it names.
	reads map[string]bool
	// live says that it asks about the cluster, and so can only judge a change.
	live bool
}

// Compile prepares the rules. One that is broken is kept, and fails whatever it may be about.
func Compile(rules []resource.Rule) (Set, []resource.Problem) {
	var set Set
	var problems []resource.Problem
	for _, r := range rules {
		c := compiled{Rule: r, reads: map[string]bool{}}
		compile := func(key, text string, line int) cel.Program {
			program, reads, err := compileExpression(text)
			maps.Copy(c.reads, reads)
			if c.live = c.reads["before"] || c.reads["after"] || c.reads["action"] || c.reads["impact"]; err != nil {
				message := fmt.Sprintf("Rule %s: %s is not valid: %v. Fix it; until then, what it may cover is blocked", r.Name, key, err)
				problems = append(problems, resource.Problem{Severity: resource.Error, File: r.File, Line: line, Message: message})
			}
			return program
		}
		if r.Match == "" {
			r.Match = "true"
		}
		if !r.Invalid {
			c.match, c.require = compile("match", r.Match, r.MatchLine), compile("require", r.Require, r.RequireLine)
		}
		set.rules = append(set.rules, c)
	}
	return set, problems
}

func compileExpression(text string) (program cel.Program, reads map[string]bool, err error) {
	env, err := environment()
	if err != nil {
		return nil, nil, err
	}
	ast, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, nil, errors.New(strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')"))
	}
	if result := ast.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, nil, fmt.Errorf("it gives a %s, not true or false", result)
	}
	reads = map[string]bool{}
	celast.PreOrderVisit(celast.NavigateAST(ast.NativeRep()), celast.NewExprVisitor(func(e celast.Expr) {
		if e.Kind() == celast.IdentKind {
			reads[e.AsIdent()] = true
		}
	}))
	for _, loop := range celast.MatchDescendants(celast.NavigateAST(ast.NativeRep()), celast.KindMatcher(celast.ComprehensionKind)) {
		if name := loop.AsComprehension().IterVar(); name == "action" || name == "impact" { // as in permissions[role].all(action, ...), which is no opt-in
			delete(reads, name)
		}
	}
	var options []cel.ProgramOption
	if canGrow(ast) {
		options = append(options, cel.CostLimit(costLimit)) // counting costs several times what a short expression does
	}
	if program, err = env.Program(ast, append(options, cel.OptimizeRegex(interpreter.MatchesRegexOptimization))...); err != nil {
		program, err = env.Program(ast, options...) // a bad pattern fails only what the rule applies it to
	}
	return program, reads, err
}

// canGrow reports whether an expression can cost more than its own length times that of its values.
func canGrow(ast *cel.Ast) bool {
	return len(celast.MatchDescendants(celast.NavigateAST(ast.NativeRep()), func(e celast.NavigableExpr) bool {
		return e.Kind() == celast.ComprehensionKind || e.Kind() == celast.CallKind && slices.Contains([]string{"replace", "join", "format"}, e.AsCall().FunctionName())
	})) > 0
}

// Empty reports whether there is no rule to check.
func (s Set) Empty() bool { return len(s.rules) == 0 }

// AboutState returns the rules, not in an older set, that ask only what is in effect after a change.
func (s Set) AboutState(older Set) Set {
	return Set{rules: slices.DeleteFunc(slices.Clone(s.rules), func(r compiled) bool {
		same := func(old compiled) bool {
			return old.Match == r.Match && old.Require == r.Require && old.Severity == r.Severity
		}
		return !r.reads["after"] || r.reads["before"] || r.reads["action"] || r.reads["impact"] || slices.ContainsFunc(older.rules, same)
	})}
}

// Knowing returns the rules, ready to judge a change with that impact.
func (s Set) Knowing(i *impact.Impact) Set { return Set{s.rules, i} }

// Breach is a rule that a definition does not meet.
type Breach struct {
	Severity resource.Severity
	Message  string
	// Broken says that the fault is the rule's own, and was reported by Compile.
	Broken bool
}

// Problem places the breach at the definition.
func (b Breach) Problem(cluster string, def *resource.Definition) resource.Problem {
	return resource.Problem{Severity: b.Severity, Cluster: cluster, File: def.File, Line: def.Line, Message: b.Message}
}

// Check judges a definition on its own, leaving out the rules that ask about the cluster.
func (s Set) Check(cluster string, def *resource.Definition) []Breach {
	return s.check(cluster, def, nil)
}

// Problems is Check, less what Compile has reported.
func (s Set) Problems(cluster string, def *resource.Definition) (problems []resource.Problem) {
	for _, breach := range s.Check(cluster, def) {
		if !breach.Broken {
			problems = append(problems, breach.Problem(cluster, def))
		}
	}
	return problems
}

// AllProblems is Problems for many definitions, by file and line, on every core.
func (s Set) AllProblems(cluster string, defs map[resource.Key]*resource.Definition) []resource.Problem {
	if s.Empty() {
		return nil
	}
	all, found := slices.Collect(maps.Values(defs)), make([][]resource.Problem, runtime.GOMAXPROCS(0))
	var checking sync.WaitGroup
	for part := range found {
		checking.Go(func() {
			for i := part; i < len(all); i += len(found) {
				found[part] = append(found[part], s.Problems(cluster, all[i])...)
			}
		})
	}
	checking.Wait()
	return slices.SortedFunc(slices.Values(slices.Concat(found...)), func(a, b resource.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
}

// CheckChange judges a definition that is about to be applied to what is live.
func (s Set) CheckChange(cluster string, def *resource.Definition, live resource.Live, set resource.Values) []Breach {
	return s.check(cluster, def, &change{live: live, set: set, impact: s.impact})
}

// CheckDeletion judges the deletion of what was last defined so, by the rules that ask about one.
func (s Set) CheckDeletion(cluster string, last *resource.Definition, live resource.Live) []Breach {
	return s.check(cluster, last, &change{live: live, deletes: true, impact: s.impact})
}

func (s Set) check(cluster string, def *resource.Definition, c *change) (breaches []Breach) {
	if s.Empty() || def.Unmanaged { // managed: false only mirrors what is there
		return nil
	}
	vars, _ := interpreter.NewActivation(variables(cluster, def, c)) // it refuses only what is no map
	subject := def.Key.String()
	if cluster != "" {
		subject += " on " + cluster
	}
	for i := range s.rules {
		r := &s.rules[i]
		if !strings.HasPrefix(def.File, r.Within) || r.Within != "" && def.Partial || r.Clusters != nil && !slices.Contains(r.Clusters, cluster) || r.live && c == nil || c != nil && c.deletes && !r.judgesDeletions() {
			continue
		}
		met, err := r.met(vars)
		if met || err != nil && r.live && !c.live.Found && !errors.Is(err, errBroken) {
			continue // a new resource has no value before to ask about
		}
		breaches = append(breaches, r.breach(subject, err))
	}
	return breaches
}

func (r *compiled) judgesDeletions() bool {
	return r.reads["action"] || r.reads["impact"] && !r.reads["after"]
}

var errBroken = errors.New("the rule has an error")

func (r *compiled) met(vars interpreter.Activation) (bool, error) {
	if matches, err := evaluate(r.match, vars); err != nil || !matches {
		return err == nil, err
	}
	return evaluate(r.require, vars)
}

func evaluate(program cel.Program, vars interpreter.Activation) (bool, error) {
	if program == nil {
		return false, errBroken
	}
	value, _, err := program.Eval(vars)
	if err != nil {
		return false, err
	}
	result, ok := value.Value().(bool)
	if !ok {
		return false, errors.New("it does not give true or false")
	}
	return result, nil
}

func (r *compiled) breach(subject string, err error) Breach {
	b := Breach{Severity: r.Severity, Broken: errors.Is(err, errBroken)}
	reason := r.Message
	if reason == "" {
		reason = "It requires " + r.Require + "."
	}
	switch place := fmt.Sprintf("rule %s (%s:%d)", r.Name, r.File, r.Line); {
	case b.Broken:
		b.Message = fmt.Sprintf("%s cannot be checked until %s is fixed.", subject, place)
	case err != nil:
		b.Message = fmt.Sprintf("%s breaks %s: %s The rule could not be worked out, which counts as breaking it. Does the definition leave out a value that the rule reads? (%v)", subject, place, reason, err)
	default:
		b.Message = fmt.Sprintf("%s breaks %s: %s", subject, place, reason)
	}
	return b
}
