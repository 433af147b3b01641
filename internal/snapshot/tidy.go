package snapshot

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/watcherd/watcherd/model"
)

// tidy returns an object as its provider's API would have spelled it, whatever
// tools it has been through. For Azure it also joins keys such as provisioning_state.
func tidy(object []byte, inAzure bool) ([]byte, error) {
	var t tidier
	err := t.value(jx.DecodeBytes(object), "", inAzure, 0)
	return t.out.Bytes(), cmp.Or(t.refusal, err)
}

// Respell restores the API's format for the numbers and times of an object that a script has rewritten.
func Respell(object []byte) ([]byte, error) { return tidy(object, false) }

type tidier struct {
	out jx.Encoder
	// refusal is kept apart, since the decoder wraps it at every level.
	refusal error
}

func (t *tidier) value(d *jx.Decoder, key string, inAzure bool, depth int) error {
	if depth > maxDepth {
		t.refusal = errTooDeep
		return t.refusal
	}
	switch d.Next() {
	case jx.Array:
		t.out.ArrStart()
		defer t.out.ArrEnd()
		return d.Arr(func(d *jx.Decoder) error { return t.value(d, "", inAzure, depth+1) })
	case jx.Object:
		t.out.ObjStart()
		defer t.out.ObjEnd()
		return d.Obj(func(d *jx.Decoder, name string) error {
			// The az command prints null for all that is absent, "properties" too.
			if d.Next() == jx.Null {
				return d.Null()
			}
			if inAzure {
				name = strings.ReplaceAll(name, "_", "")
			}
			t.out.FieldStart(name)
			return t.value(d, name, inAzure && !strings.EqualFold(name, "tags"), depth+1)
		})
	}
	raw, err := d.Raw()
	if raw = bytes.TrimLeft(raw, space); raw.Type() == jx.Number {
		raw = bytes.TrimSuffix(raw, []byte(".0"))
	} else if moment, ok := respelledTime(key, value{text: raw}); ok {
		// Some Kubernetes fields take exactly six digits, and all others any number.
		t.out.Str(moment.Format("2006-01-02T15:04:05.000000Z07:00"))
		return nil
	} else if inAzure && (key == "lastModifiedAt" || key == "createdAt" || key == "createdTime") && len(raw) > len(`""`) {
		// The translator would do without it, and so misorder revisions or leave out the change.
		t.refusal = fmt.Errorf("its %s, %s, is not a time like 2026-03-02T10:00:00Z", key, model.Clip(model.Printable(string(raw)), 40))
		return t.refusal
	}
	t.out.Raw(raw)
	return err
}

// respelledTime reads a time as Python or Windows PowerShell writes it.
func respelledTime(key string, v value) (time.Time, bool) {
	if key != "time" && key != "started_at" && key != "finished_at" && !strings.HasSuffix(key, "Time") && !strings.HasSuffix(key, "Timestamp") && !strings.HasSuffix(key, "At") {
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
