package resource

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
)

// maxNumberLength bounds the cost of exact arithmetic.
const maxNumberLength = 64

type unit struct {
	suffix string
	scale  int64
}

var (
	shownDurations = []unit{{"d", day}, {"h", hour}, {"m", minute}, {"s", second}, {"ms", 1}}
	shownSizes     = []unit{
		{"Ti", 1 << 40}, {"Gi", 1 << 30}, {"Mi", 1 << 20},
		{"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6}, {"Ki", 1 << 10},
	}

	durationUnits = spellings(map[int64]string{
		1:      "ms msec millis millisecond milliseconds",
		second: "s sec secs second seconds",
		minute: "m min mins minute minutes",
		hour:   "h hr hrs hour hours",
		day:    "d day days",
		week:   "w week weeks",
	})
	sizeUnits = spellings(map[int64]string{
		1:   "b byte bytes",
		1e3: "k kb", 1e6: "m mb", 1e9: "g gb", 1e12: "t tb", 1e15: "p pb",
		1 << 10: "ki kib", 1 << 20: "mi mib", 1 << 30: "gi gib", 1 << 40: "ti tib", 1 << 50: "pi pib",
	})

	// The exponent is short so that no value can make the exact arithmetic expensive.
	numberPattern = regexp.MustCompile(`^[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?$`)
	termPattern   = regexp.MustCompile(`^([\d_.]+)([\s\p{Zs}]*)([A-Za-z]+)[\s\p{Zs}]*`)
	commaPattern  = regexp.MustCompile(`\d,\d`)
	octalPattern  = regexp.MustCompile(`^[+-]?0[\d_]`)
)

func spellings(byScale map[int64]string) map[string]int64 {
	units := map[string]int64{}
	for scale, names := range byScale {
		for name := range strings.FieldsSeq(names) {
			units[name] = scale
		}
	}
	return units
}

func whole(n int64) *big.Rat { return new(big.Rat).SetInt64(n) }

// parseNumber reads a number exactly: no value ever passes through a float.
func parseNumber(text string) (*big.Rat, error) {
	switch {
	case commaPattern.MatchString(text):
		return nil, commaError(text)
	case octalPattern.MatchString(text):
		return nil, fmt.Errorf("%q has a leading zero, which some tools read as octal. Remove the zero", text)
	case len(text) <= maxNumberLength && numberPattern.MatchString(text):
		if n, ok := new(big.Rat).SetString(strings.ReplaceAll(text, "_", "")); ok {
			return n, nil
		}
	}
	return nil, fmt.Errorf("%q is not a number. Write it in digits", text)
}

func commaError(text string) error {
	return fmt.Errorf("%q is ambiguous: the comma could be a decimal comma or group digits. Use a point for decimals and _ to group digits", text)
}

// parseQuantity reads an Integer, Duration or Size as a whole number of the broker's unit.
func parseQuantity(text string, t Type, unit int64) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && !octalPattern.MatchString(text) {
		return n, nil
	}
	n, err := parseNumber(text)
	if err != nil && t != Integer && !numberPattern.MatchString(text) {
		if n, err = parseWithUnits(text, t); err == nil && unit > 1 {
			n = roundUp(n.Quo(n, whole(unit)))
		}
	}
	switch {
	case err != nil:
		return 0, err
	case !n.IsInt() && unit > 1:
		return 0, fmt.Errorf("%q is not a whole number. Round it, or give it a unit", text)
	case !n.IsInt():
		return 0, fmt.Errorf("%q is not a whole number%s. Round it", text, map[Type]string{Duration: " of milliseconds", Size: " of bytes"}[t])
	case !n.Num().IsInt64():
		return 0, fmt.Errorf("%q is too large. The most that a broker holds is 9223372036854775807", text)
	}
	return n.Num().Int64(), nil
}

// roundUp errs towards keeping data, since these are limits.
func roundUp(n *big.Rat) *big.Rat {
	if n.IsInt() {
		return n
	}
	floor := new(big.Rat).SetInt(new(big.Int).Quo(n.Num(), n.Denom()))
	return floor.Add(floor, whole(1))
}

// parseWithUnits reads "7d" or "10 GiB"; a duration may have several terms, as in "1h30m".
func parseWithUnits(text string, t Type) (*big.Rat, error) {
	if commaPattern.MatchString(text) {
		return nil, commaError(text)
	}
	sum := new(big.Rat)
	for rest := text; ; {
		term := termPattern.FindStringSubmatch(rest)
		if term == nil || t == Size && term[0] != text {
			return nil, notAQuantity(text, t)
		}
		n, err := parseNumber(term[1])
		if err != nil {
			return nil, err
		}
		scale, err := unitScale(term[1], term[3], t)
		if errors.Is(err, errUnknownUnit) {
			return nil, notAQuantity(text, t)
		} else if err != nil {
			return nil, err
		}
		sum.Add(sum, n.Mul(n, whole(scale)))
		if rest = rest[len(term[0]):]; rest == "" {
			return sum, nil
		}
	}
}

var errUnknownUnit = errors.New("unknown unit")

func unitScale(number, suffix string, t Type) (int64, error) {
	units := durationUnits
	if t == Size {
		units = sizeUnits
	}
	scale, known := units[strings.ToLower(suffix)]
	switch {
	case !known:
		return 0, errUnknownUnit
	case t == Duration && suffix == "M":
		return 0, fmt.Errorf("%q is ambiguous: M could be minutes, months or a million. Write %sm for minutes, or days such as 30d", number+suffix, number)
	case t == Size && len(suffix) == 1 && strings.Contains("mgtp", suffix):
		upper := number + strings.ToUpper(suffix)
		return 0, fmt.Errorf("%q is ambiguous. Write %si for powers of 1024, or %s or %sB for powers of 1000", number+suffix, upper, upper, upper)
	}
	return scale, nil
}

func notAQuantity(text string, t Type) error {
	if t == Duration {
		return fmt.Errorf("%q is not a duration. Write milliseconds, or a number with ms, s, m, h, d or w, such as 7d", text)
	}
	return fmt.Errorf("%q is not a size. Write bytes, or a number with Ki, Mi, Gi, Ti, k, M, G or T, such as 10Gi", text)
}

func inLargestUnit(n int64, units []unit) string {
	for _, u := range units {
		if n%u.scale == 0 {
			return strconv.FormatInt(n/u.scale, 10) + u.suffix
		}
	}
	return strconv.FormatInt(n, 10)
}

// inUnitOf spells n with the unit and spacing of a one-term quantity.
func inUnitOf(n int64, previous string, t Type) (string, bool) {
	term := termPattern.FindStringSubmatch(previous)
	if term == nil || term[0] != previous {
		return "", false
	}
	scale, err := unitScale(term[1], term[3], t)
	if err != nil || n%scale != 0 {
		return "", false
	}
	return strconv.FormatInt(n/scale, 10) + term[2] + term[3], true
}
