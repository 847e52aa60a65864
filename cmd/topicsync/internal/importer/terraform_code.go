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

// readTerraformCode reads a .tf file. It follows no variable, local, function or module.
func readTerraformCode(c *conversion, file, text string) {
	parsed, diagnostics := hclsyntax.ParseConfig([]byte(text), file, hcl.InitialPos)
	if diagnostics.HasErrors() {
		first, at := diagnostics[0], place{file: file}
		if first.Subject != nil {
			at = placeOf(*first.Subject)
		}
		c.fail(at, "this is not valid Terraform code: %s. %s", first.Summary, first.Detail)
		return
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
			b := &hclBuilder{builder{file: file}, text}
			if attributes := b.body(block.Body); c.trusts(document{attributes, b.faults}) {
				readTerraformResource(c, terraformResource{at, address, block.Labels[0], attributes})
			}
		}
	}
}

func placeOf(r hcl.Range) place { return place{r.Filename, r.Start.Line} }

type hclBuilder struct {
	builder
	text string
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

// expression gives a value that needs nothing but itself, such as 7 * 86400000. Any other is computed.
func (b *hclBuilder) expression(expr hclsyntax.Expression) *node {
	if object, isObject := expr.(*hclsyntax.ObjectConsExpr); isObject {
		return b.object(object)
	}
	n := &node{place: placeOf(expr.Range())}
	_, isLiteral := expr.(*hclsyntax.LiteralValueExpr)
	switch v, diagnostics := expr.Value(nil); {
	case diagnostics.HasErrors() || !v.IsKnown():
		n.shape = computed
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
