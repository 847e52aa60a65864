package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// terraformBlock is a resource in code, with its file's text.
type terraformBlock struct {
	*hclsyntax.Block
	text string
}

// parseTerraformCode returns the resources of a .tf file that concern brokers.
func parseTerraformCode(c *conversion, file, text string) (resources []terraformBlock) {
	parsed, diagnostics := hclsyntax.ParseConfig([]byte(text), file, hcl.InitialPos)
	if diagnostics.HasErrors() {
		first, at := diagnostics[0], place{file: file}
		if first.Subject != nil {
			at = placeOf(*first.Subject)
		}
		c.fail(at, "this is not valid Terraform code: %s. %s", first.Summary, first.Detail)
		return nil
	}
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	for _, block := range parsed.Body.(*hclsyntax.Body).Blocks {
		at, address := placeOf(block.TypeRange), strings.Join(block.Labels, ".")
		switch {
		case block.Type == "module":
			c.omit(at, "module."+address, "import does not follow modules. Import the state, which has their topics")
		case block.Type != "resource" || len(block.Labels) != 2 || !concernsBrokers(block.Labels[0]):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			c.fail(at, "this overrides %s, and import does not merge override files. Import the state instead", address)
		default:
			resources = append(resources, terraformBlock{block, text})
		}
	}
	return resources
}

// readTerraformCode follows a reference to another resource's attribute, and no variable, local, function or module.
func readTerraformCode(c *conversion, resources []terraformBlock) {
	modules := map[string][]terraformBlock{}
	for _, r := range resources {
		modules[r.folder()] = append(modules[r.folder()], r)
	}
	contexts := map[string]*hcl.EvalContext{}
	for folder, module := range modules {
		contexts[folder] = writtenAttributes(module)
	}
	for _, r := range resources {
		b := &hclBuilder{builder{file: r.TypeRange.Filename}, r.text, contexts[r.folder()]}
		if attributes := b.body(r.Body); c.trusts(document{attributes, b.faults}) {
			readTerraformResource(c, terraformResource{placeOf(r.TypeRange), strings.Join(r.Labels, "."), r.Labels[0], attributes})
		}
	}
}

func (r terraformBlock) folder() string { return filepath.Dir(r.TypeRange.Filename) }

// writtenAttributes returns the text that a module's resources are given.
func writtenAttributes(module []terraformBlock) *hcl.EvalContext {
	context := &hcl.EvalContext{}
	for range 3 { // a grant names its topic, which names its namespace, which names its tenant
		byType := map[string]map[string]cty.Value{}
		for _, r := range module {
			attributes := map[string]cty.Value{}
			for name, attribute := range r.Body.Attributes {
				if v, diagnostics := attribute.Expr.Value(context); !diagnostics.HasErrors() && v.Type() == cty.String {
					attributes[name] = v
				}
			}
			if byType[r.Labels[0]] == nil {
				byType[r.Labels[0]] = map[string]cty.Value{}
			}
			byType[r.Labels[0]][r.Labels[1]] = cty.ObjectVal(attributes)
		}
		context = &hcl.EvalContext{Variables: map[string]cty.Value{}}
		for resourceType, byName := range byType {
			context.Variables[resourceType] = cty.ObjectVal(byName)
		}
	}
	return context
}

func placeOf(r hcl.Range) place { return place{r.Filename, r.Start.Line} }

type hclBuilder struct {
	builder
	text    string
	context *hcl.EvalContext
}

func (b *hclBuilder) body(body *hclsyntax.Body) *node {
	n := &node{place: placeOf(body.SrcRange), shape: mapping}
	for name, attribute := range body.Attributes {
		n.entries = append(n.entries, entry{placeOf(attribute.NameRange), name, b.expression(attribute.Expr)})
	}
	for _, block := range body.Blocks {
		n.entries = append(n.entries, entry{placeOf(block.TypeRange), block.Type, b.body(block.Body)})
	}
	slices.SortFunc(n.entries, func(x, y entry) int { return cmp.Or(x.line-y.line, cmp.Compare(x.key, y.key)) })
	return n
}

// expression gives a value that needs no variable, such as 7 * 86400000. Any other is computed.
func (b *hclBuilder) expression(expr hclsyntax.Expression) *node {
	if object, isObject := expr.(*hclsyntax.ObjectConsExpr); isObject {
		return b.object(object)
	}
	n := &node{place: placeOf(expr.Range())}
	if tuple, isTuple := expr.(*hclsyntax.TupleConsExpr); isTuple {
		return b.tuple(n, tuple)
	}
	_, isLiteral := expr.(*hclsyntax.LiteralValueExpr)
	switch v, diagnostics := expr.Value(b.context); {
	case diagnostics.HasErrors() || !v.IsKnown():
		n.shape, n.expression = computed, b.source(expr)
	case v.IsNull():
		n.shape = null
	case v.Type() == cty.String:
		n.text = v.AsString()
	case isLiteral:
		n.text = b.source(expr)
	case v.Type() == cty.Number && v.AsBigFloat().IsInt() && v.AsBigFloat().MantExp(nil) <= 64:
		// HCL keeps 512 bits, so a whole number of this size is exact.
		n.text = v.AsBigFloat().Text('f', 0)
	default:
		n.shape = computed
	}
	return n
}

// tuple is computed if any of its items is, since a part of a set would pass for the whole.
func (b *hclBuilder) tuple(n *node, tuple *hclsyntax.TupleConsExpr) *node {
	n.shape = list
	for _, expr := range tuple.Exprs {
		item := b.expression(expr)
		if item.is(computed) {
			return item
		}
		n.items = append(n.items, item)
	}
	return n
}

func (b *hclBuilder) object(object *hclsyntax.ObjectConsExpr) *node {
	n := &node{place: placeOf(object.Range()), shape: mapping}
	for _, item := range object.Items {
		key, value := b.expression(item.KeyExpr), b.expression(item.ValueExpr)
		if !key.is(scalar) {
			key.text, value = b.source(item.KeyExpr), key
		}
		// Terraform leaves a null entry unset.
		if !value.is(null) {
			n.entries = append(n.entries, entry{key.place, key.text, value})
		}
	}
	b.refuseRepeats(n)
	return n
}

func (b *hclBuilder) source(expr hclsyntax.Expression) string {
	return b.text[expr.Range().Start.Byte:expr.Range().End.Byte]
}
