package resource

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ACL is one exact entry of a Principal. It is a field of its own, named as in
// "acls.allow read topic orders" or "acls.deny all prefixed group billing- from 10.0.0.1".
type ACL struct {
	Deny      bool
	Operation string // one of ACLOperations
	Resource  string // one of ACLResources
	Name      string // empty for the cluster
	Prefixed  bool
	Host      string // AnyHost, or an address
}

const (
	// ACLPresent is the one value that an ACL's field can have.
	ACLPresent = "present"
	// AnyHost is the Host of an ACL that applies wherever the client is.
	AnyHost = "*"
	// ClusterResource is the one Resource that has no name.
	ClusterResource = "cluster"
)

// The words of an ACL, each in the order of Kafka's own numbers for them, which start at 2.
var (
	ACLResources  = []string{"topic", "group", ClusterResource, "transactionalId", "delegationToken", "user"}
	ACLOperations = []string{
		"all", "read", "write", "create", "delete", "alter", "describe", "clusterAction",
		"describeConfigs", "alterConfigs", "idempotentWrite", "createTokens", "describeTokens", "twoPhaseCommit",
	}
)

// ACLWord finds a word among the choices, however a tool spells it. An error reads on from the word's key.
func ACLWord(written string, choices ...string) (string, error) {
	for _, choice := range choices {
		if foldWord(choice) == foldWord(written) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%q is not allowed. Use one of: %s", written, strings.Join(choices, ", "))
}

// Field returns the name of the entry's field.
func (a ACL) Field() string { return ACLPrefix + a.String() }

func (a ACL) String() string {
	words := append(make([]string, 0, 7), "allow", a.Operation)
	if a.Deny {
		words[0] = "deny"
	}
	if a.Prefixed {
		words = append(words, "prefixed")
	}
	if words = append(words, a.Resource); a.Resource != ClusterResource {
		words = append(words, oneWord(a.Name))
	}
	if a.Host != AnyHost {
		words = append(words, "from", oneWord(a.Host))
	}
	return strings.Join(words, " ")
}

// oneWord quotes a name that could be read as anything but one word.
func oneWord(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return strconv.Quote(name)
	}
	return name
}

const wordPattern = `("(?:[^"\\]|\\.)+"|[^" ]+)`

var aclPattern = regexp.MustCompile(`^acls\.(allow|deny) (\w+) (prefixed )?(?:cluster|(\w+) ` + wordPattern + `)(?: from ` + wordPattern + `)?$`)

// ParseACL reads what Field returns. It reports false for any other field.
func ParseACL(field string) (ACL, bool) {
	part := aclPattern.FindStringSubmatch(field)
	if part == nil {
		return ACL{}, false
	}
	a := ACL{
		Deny: part[1] == "deny", Operation: part[2], Prefixed: part[3] != "",
		Resource: cmp.Or(part[4], ClusterResource), Name: unquoted(part[5]), Host: cmp.Or(unquoted(part[6]), AnyHost),
	}
	return a, slices.Contains(ACLOperations, a.Operation) && slices.Contains(ACLResources, a.Resource) && a.Field() == field
}

func unquoted(word string) string {
	if name, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return name
	}
	return word
}

// ACLs returns the entries among some fields, with those on one resource side by side.
func ACLs(fields Fields) []ACL {
	var all []ACL
	for field := range fields {
		if a, ok := ParseACL(field); ok {
			all = append(all, a)
		}
	}
	slices.SortFunc(all, ACL.Compare)
	return all
}

// Target is the entry without its operation: what one item of a file's list has in common.
func (a ACL) Target() ACL {
	a.Operation = ""
	return a
}

// Compare orders entries by their targets, then as ACLOperations does.
func (a ACL) Compare(b ACL) int {
	if a.Target() == b.Target() {
		return slices.Index(ACLOperations, a.Operation) - slices.Index(ACLOperations, b.Operation)
	}
	if order := cmp.Or(slices.Index(ACLResources, a.Resource)-slices.Index(ACLResources, b.Resource), cmp.Compare(a.Name, b.Name)); order != 0 {
		return order
	}
	return cmp.Compare(a.Target().String(), b.Target().String())
}

func aclField(name string) *Field {
	if !strings.HasPrefix(name, ACLPrefix) {
		return nil
	}
	return &Field{Name: name, Type: Enum, Choices: []string{ACLPresent}, Entry: true}
}
