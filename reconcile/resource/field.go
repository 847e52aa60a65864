package resource

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type says how a field's values are spelt and compared.
type Type int

// The field types.
const (
	Text     Type = iota
	Integer       // a whole number
	Duration      // whole milliseconds, written with units
	Size          // whole bytes, written with units
	Decimal
	Bool
	Enum          // one of Field.Choices
	Set           // comma-separated members, in any order; of Field.Choices if it has any
	Verbatim      // text whose spaces count, and that may hold no secret
	Long          // the digest of a text, which travels beside it in Texts
	ReferenceList // as ReferencesText returns it
)

// Range bounds a number, inclusively.
type Range struct{ Min, Max int64 }

func atLeast(lowest int64) *Range   { return &Range{lowest, math.MaxInt64} }
func int32From(lowest int64) *Range { return &Range{lowest, math.MaxInt32} }

// Condition is a value of a field.
type Condition struct{ Field, Is string }

// Field describes one field of a kind.
type Field struct {
	Name    string
	Doc     string
	Type    Type
	Range   *Range
	Choices []string
	// Unit is how many milliseconds or bytes the broker counts as one, if not 1.
	// Digits are in that unit, and a value written in another is rounded up to it.
	Unit int64
	// Group is shared by fields that the broker only holds together. See Live.Implied.
	Group string

	// Required fields must be in a definition. One with a Default has that if it is not.
	Required bool
	Default  string
	// Opaque fields stand for a secret. The live value is only a mark that changes with it, and is never shown.
	Opaque bool
	// Intrinsic fields always have a value, so a definition that omits one leaves it unmanaged.
	Intrinsic bool
	// Inherits says that the broker reports a value in effect whether or not the
	// resource has its own. Such a field with neither is one that it never reports.
	Inherits bool
	// Entry fields are there or not, and have no value of their own.
	Entry bool
	// GrowOnly fields cannot be lowered.
	GrowOnly bool
	// CreateOnly fields cannot change once the resource exists.
	CreateOnly bool
	// Slow fields take several passes to change, and leave something to clear up afterwards.
	Slow bool
	// Transient fields are set by tools for a while; they count only where a definition declares them.
	Transient bool
	// Discards reports whether changing the value in effect can discard data.
	// An unset value is one that is not known.
	Discards func(from, to Value) bool
	// DiscardsUnder limits Discards to when another field has, or may have, some value.
	DiscardsUnder *Condition
	// Akin reports whether another tool writes that live value for the declared one, so that it can be adopted.
	Akin func(declared, live Value) bool
}

// Parse turns a value as a person wrote it into its canonical form, in the
// broker's units. An error reads on from the field's name and says what to write.
func (f *Field) Parse(written string) (string, error) {
	text := strings.TrimSpace(written)
	switch f.Type {
	case Integer, Duration, Size:
		return f.parseWhole(text)
	case Decimal:
		return f.parseDecimal(text)
	case Bool:
		return parseBool(text)
	case Enum:
		return f.choose(text)
	case Set:
		return f.parseSet(text)
	case Verbatim:
		return f.parseVerbatim(written)
	}
	return text, nil
}

func (f *Field) unit() int64 { return max(f.Unit, 1) }

// inBaseUnit returns a positive value in milliseconds or bytes, if that fits.
func (f *Field) inBaseUnit(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n * f.unit(), err == nil && n > 0 && n <= math.MaxInt64/f.unit()
}

func (f *Field) parseWhole(text string) (string, error) {
	n, err := parseQuantity(text, f.Type, f.unit())
	if err != nil {
		return "", err
	}
	if f.Range != nil && (n < f.Range.Min || n > f.Range.Max) {
		return "", f.outOfRange(text)
	}
	return strconv.FormatInt(n, 10), nil
}

func (f *Field) parseDecimal(text string) (string, error) {
	n, err := parseNumber(text)
	if err != nil {
		return "", err
	}
	if f.Range != nil && (n.Cmp(whole(f.Range.Min)) < 0 || n.Cmp(whole(f.Range.Max)) > 0) {
		return "", f.outOfRange(text)
	}
	digits, _ := n.FloatPrec()
	canonical := n.FloatString(digits)
	if len(canonical) > maxNumberLength {
		return "", fmt.Errorf("%q has too many digits. Round it", text)
	}
	return canonical, nil
}

func (f *Field) outOfRange(text string) error {
	low, high := f.Human(Of(strconv.FormatInt(f.Range.Min, 10))), strconv.FormatInt(f.Range.Max, 10)
	if f.Range.Max == math.MaxInt64 {
		return fmt.Errorf("%q is out of range. Use %s or more", text, low)
	}
	return fmt.Errorf("%q is out of range. Use a value from %s to %s", text, low, high)
}

func parseBool(text string) (string, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return "true", nil
	case "false", "no", "off":
		return "false", nil
	}
	return "", fmt.Errorf("%q is not true or false. Write one of those", text)
}

// choose returns the broker's spelling of a choice, since brokers refuse any other case.
func (f *Field) choose(text string) (string, error) {
	for _, choice := range f.Choices {
		if strings.EqualFold(choice, text) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%q is not allowed. Use one of: %s", text, strings.Join(f.Choices, ", "))
}

func (f *Field) parseSet(text string) (string, error) {
	all := Members(text)
	for i := 0; i < len(all) && len(f.Choices) > 0; i++ {
		var err error
		if all[i], err = f.choose(all[i]); err != nil {
			return "", err
		}
	}
	slices.Sort(all) // choosing may have respelt some
	return strings.Join(slices.Compact(all), ","), nil
}

// Members splits a Set value into its members, sorted and without repeats.
func Members(text string) []string {
	var all []string
	for member := range strings.SplitSeq(text, ",") {
		if member = strings.TrimSpace(member); member != "" {
			all = append(all, member)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Equal compares by type, so that a broker's own spelling is never a difference.
func (f *Field) Equal(a, b Value) bool {
	if a == b || a.IsSet != b.IsSet {
		return a == b
	}
	x, y := strings.TrimSpace(a.Text), strings.TrimSpace(b.Text)
	switch f.Type {
	case Verbatim:
		return false
	case Set:
		return slices.Equal(Members(x), Members(y))
	case Bool, Enum:
		return strings.EqualFold(x, y)
	case Decimal:
		// Brokers hold these as doubles, so digits beyond a double's are not a difference.
		m, errM := strconv.ParseFloat(x, 64)
		n, errN := strconv.ParseFloat(y, 64)
		return x == y || errM == nil && errN == nil && m == n
	case Integer, Duration, Size:
		m, errM := strconv.ParseInt(signed(x), 10, 64)
		n, errN := strconv.ParseInt(signed(y), 10, 64)
		return x == y || errM == nil && errN == nil && m == n
	}
	return x == y || isBoolWord(x) && strings.EqualFold(x, y)
}

// signed reads the largest unsigned number as the -1 that it stands for on Redpanda. Older records hold it.
func signed(text string) string {
	if text == "18446744073709551615" {
		return "-1"
	}
	return text
}

func isBoolWord(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// IsEchoed reports whether the cluster holds a value in a form of its own, so that only it can say whether that is Git's.
func (f *Field) IsEchoed() bool { return f.Type == Long || f.Opaque }

// Shown returns a live value as reports give it: without an Opaque field's mark.
func (f *Field) Shown(live Value) Value {
	if f.Opaque && live.IsSet {
		return Of(Hidden)
	}
	return live
}

// Shrinks reports whether the change would lower a field that can only grow.
func (f *Field) Shrinks(from, to Value) bool {
	m, errM := strconv.ParseInt(from.Text, 10, 64)
	n, errN := strconv.ParseInt(to.Text, 10, 64)
	return f.GrowOnly && errM == nil && errN == nil && n < m
}

// Human spells a value for people, such as 7d, 7ms or 10Gi. Parse reads a set value back exactly.
func (f *Field) Human(v Value) string {
	switch {
	case !v.IsSet && f.Entry:
		return "absent"
	case !v.IsSet:
		return "unset"
	case f.Type == Long:
		return fmt.Sprintf("%.15s", v.Text)
	case f.Opaque && strings.Trim(v.Text, "0123456789") != "":
		return "another password"
	}
	if n, ok := f.inBaseUnit(v.Text); ok {
		switch f.Type {
		case Duration:
			return inLargestUnit(n, shownDurations)
		case Size:
			return inLargestUnit(n, shownSizes)
		}
	}
	return v.Text
}

// SpellLike spells a value in the style of the text it replaces: digits stay
// digits, and a unit is kept where the new value is a whole number of it.
func (f *Field) SpellLike(text, previous string) string {
	n, ok := f.inBaseUnit(text)
	if !ok || f.Type != Duration && f.Type != Size {
		return text
	}
	previous = strings.TrimSpace(previous)
	// Under a unit, 0 and -1 are words that every style uses.
	if was, err := parseNumber(previous); err == nil && (f.Unit == 0 || was.Sign() > 0) {
		return text
	}
	if spelt, ok := inUnitOf(n, previous, f.Type); ok {
		return spelt
	}
	return f.Human(Of(text))
}
