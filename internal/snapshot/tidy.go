package snapshot

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
)

// tidy returns an object as its provider's API would have spelled it, whatever
// tools it has been through. For Azure it also joins keys such as provisioning_state.
func tidy(object []byte, joinKeys bool) ([]byte, error) {
	var t tidier
	err := t.value(jx.DecodeBytes(object), "", joinKeys, 0)
	if t.tooDeep {
		return nil, errTooDeep
	}
	return t.out.Bytes(), err
}

type tidier struct {
	out     jx.Encoder
	tooDeep bool
}

func (t *tidier) value(d *jx.Decoder, key string, joinKeys bool, depth int) error {
	if t.tooDeep = depth > maxDepth; t.tooDeep {
		return errTooDeep
	}
	switch d.Next() {
	case jx.Array:
		t.out.ArrStart()
		defer t.out.ArrEnd()
		return d.Arr(func(d *jx.Decoder) error { return t.value(d, "", joinKeys, depth+1) })
	case jx.Object:
		t.out.ObjStart()
		defer t.out.ObjEnd()
		return d.Obj(func(d *jx.Decoder, name string) error {
			// The az command prints null for all that is absent, "properties" too.
			if d.Next() == jx.Null {
				return d.Null()
			}
			if joinKeys {
				name = strings.ReplaceAll(name, "_", "")
			}
			t.out.FieldStart(name)
			return t.value(d, name, joinKeys && !strings.EqualFold(name, "tags"), depth+1)
		})
	}
	raw, err := d.Raw()
	if raw = bytes.TrimLeft(raw, space); raw.Type() == jx.Number {
		raw = bytes.TrimSuffix(raw, []byte(".0"))
	} else if moment, ok := respelledTime(key, value{text: raw}); ok {
		t.out.Str(moment.Format(time.RFC3339Nano))
		return nil
	}
	t.out.Raw(raw)
	return err
}

// respelledTime reads a time as Python or Windows PowerShell writes it.
func respelledTime(key string, v value) (time.Time, bool) {
	if !strings.HasSuffix(key, "Time") && !strings.HasSuffix(key, "Timestamp") && !strings.HasSuffix(key, "At") {
		return time.Time{}, false
	}
	text := v.str()
	if digits, wrapped := strings.CutPrefix(text, "/Date("); wrapped {
		milliseconds, err := strconv.ParseInt(strings.TrimSuffix(digits, ")/"), 10, 64)
		return time.UnixMilli(milliseconds).UTC(), err == nil
	}
	for _, zone := range [...]string{"Z07:00", "Z0700", ""} {
		if moment, err := time.Parse("2006-01-02T15:04:05"+zone, strings.Replace(text, " ", "T", 1)); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}
