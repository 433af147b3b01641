package api

import (
	"encoding/json"
	"fmt"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-faster/jx"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a body's shape. The validator spends some 400 bytes on each wrong value.
const (
	mostFields       = 1000
	mostNestedValues = 10_000
	deepestBody      = 32
)

// bodyFormats makes every route read its body with [unmarshalBody].
func bodyFormats() map[string]huma.Format {
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshalBody}
	return map[string]huma.Format{"application/json": format, "json": format}
}

// unmarshalBody is called twice for a request: for the validator, with a *any,
// and then for the route. Of a body that is past the limits, the validator gets
// the part that is within them, so that it can name the first mistakes.
func unmarshalBody(body []byte, into any) error {
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return err
	}
	if !json.Valid(body) {
		return json.Unmarshal(body, into) // It says what is wrong.
	}
	var p pruner
	if err := p.copy(jx.DecodeBytes(body), 0); err != nil {
		return err
	}
	if _, forValidator := into.(*any); p.pruned && !forValidator {
		return fmt.Errorf("a body may have %d fields, with %d values inside them, nested %d deep", mostFields, mostNestedValues, deepestBody)
	}
	return json.Unmarshal(p.out.Bytes(), into)
}

// pruner copies JSON, and leaves out what is past the limits.
type pruner struct {
	out            jx.Encoder
	fields, nested int
	pruned         bool
}

func (p *pruner) copy(d *jx.Decoder, depth int) error {
	switch d.Next() {
	case jx.Array:
		p.out.ArrStart()
		defer p.out.ArrEnd()
		return d.Arr(func(d *jx.Decoder) error {
			if !p.admit(depth) {
				return d.Skip()
			}
			return p.copy(d, depth+1)
		})
	case jx.Object:
		p.out.ObjStart()
		defer p.out.ObjEnd()
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if !p.admit(depth) {
				return d.Skip()
			}
			p.out.FieldStart(string(key))
			return p.copy(d, depth+1)
		})
	}
	raw, err := d.Raw()
	p.out.Raw(raw)
	return err
}

// admit counts one more value. The body's own fields are counted apart, so that
// a long list does not make those after it seem to be missing.
func (p *pruner) admit(depth int) bool {
	count, limit := &p.nested, mostNestedValues
	if depth == 0 {
		count, limit = &p.fields, mostFields
	}
	*count++
	fits := *count <= limit && depth < deepestBody
	p.pruned = p.pruned || !fits
	return fits
}
