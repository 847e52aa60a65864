package importer

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// The columns of Kafka Security Manager's CSV, in any order. Its older files have no PatternType.
var (
	requiredColumns = []string{"KafkaPrincipal", "ResourceType", "ResourceName", "Operation", "PermissionType", "Host"}
	// csvHeader finds the header, and the delimiter beside its first column, since that can be configured.
	csvHeader = regexp.MustCompile(`(?im)^(?:.*([,;\t|]))?[ "]*Kafka[ _]?Principal[ "]*([,;\t|]?).*$`)
)

const patternColumn = "PatternType"

func isSecurityManager(file, text string) bool {
	return !hasExtension(file, definitionExtensions) && csvHeader.MatchString(text)
}

func columnKey(name string) string {
	return strings.ToLower(strings.NewReplacer(" ", "", "_", "", "\u00a0", "").Replace(name))
}

// readSecurityManager imports nothing from a file with a row that it cannot place, since that row could be anyone's denial.
func readSecurityManager(c *conversion, file, text string) {
	at := csvHeader.FindStringSubmatchIndex(text)
	match, above := csvHeader.FindStringSubmatch(text), strings.Count(text[:at[0]], "\n")
	rows := csv.NewReader(strings.NewReader(text[at[0]:]))
	rows.Comma, rows.FieldsPerRecord = rune((match[2] + match[1] + ",")[0]), -1
	rows.TrimLeadingSpace = rows.Comma != '\t'
	all := c.principalsIn(file)
	if !readRows(c, all, rows, place{file, above}) {
		for _, d := range all.drafts {
			d.failed = true
		}
	}
}

// readRows reports whether it read them all. They start after a place.
func readRows(c *conversion, all *principalSet, rows *csv.Reader, after place) bool {
	for table := new(aclTable); ; {
		cells, err := rows.Read()
		if fault, isFault := errors.AsType[*csv.ParseError](err); isFault {
			c.fail(place{after.file, after.line + fault.StartLine}, "this is not valid CSV: %v. Check the quotes", fault.Err)
		}
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		if line, _ := rows.FieldPos(0); !table.add(c, all, place{after.file, after.line + line}, cells) {
			return false
		}
	}
}

type aclTable struct{ columns []string }

// add takes the header or a row, and reports whether the rest can be read.
func (t *aclTable) add(c *conversion, all *principalSet, at place, cells []string) bool {
	keys := make([]string, len(cells))
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
		keys[i] = columnKey(cells[i])
	}
	cell := func(column string) string {
		if i := slices.Index(t.columns, columnKey(column)); i >= 0 && i < len(cells) {
			return cells[i]
		}
		return ""
	}
	switch {
	case strings.Trim(strings.Join(cells, ""), "`") == "":
		return true
	case t.columns == nil || slices.Equal(keys, t.columns):
		t.columns = keys
		return t.checkHeader(c, at)
	case len(cells) > len(t.columns) && strings.Join(cells[len(t.columns):], "") != "":
		c.fail(at, "this row has more cells than the header, so nothing in the file is imported. Put quotes around a name that has the delimiter in it")
		return false
	}
	for _, column := range append(slices.Clip(requiredColumns), patternColumn) {
		if cell(column) == "" && slices.Contains(t.columns, columnKey(column)) {
			c.fail(at, "this row has no %s, so nothing in the file is imported. Fill it in, or remove the row", column)
			return false
		}
	}
	c.principal(all, cell("KafkaPrincipal"), at).addEach(acl{
		place: at, resource: cell("ResourceType"), name: cell("ResourceName"), pattern: cell(patternColumn), host: cell("Host"), permission: cell("PermissionType"),
	}, cell("Operation"))
	return true
}

func (t *aclTable) checkHeader(c *conversion, at place) bool {
	for _, column := range append(slices.Clip(requiredColumns), patternColumn) {
		i := slices.Index(t.columns, columnKey(column))
		switch {
		case i >= 0 && slices.Contains(t.columns[i+1:], t.columns[i]):
			c.fail(at, "the header has %s twice. Remove one", column)
			return false
		// A mistyped PatternType would turn every prefix into a name.
		case i < 0 && (column != patternColumn || slices.ContainsFunc(t.columns, func(key string) bool { return strings.HasPrefix(key, "pat") })):
			c.fail(at, "the header has no %s. Kafka Security Manager's columns are %s and %s", column, strings.Join(requiredColumns, ", "), patternColumn)
			return false
		}
	}
	return true
}
