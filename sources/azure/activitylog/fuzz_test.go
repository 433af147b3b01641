package activitylog_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
)

// FuzzDecode checks that Decode and encoding/json agree on which input is
// valid, and on what any text means once it is a string in a record.
func FuzzDecode(f *testing.F) {
	for _, input := range shapes() {
		f.Add([]byte(input))
	}
	for broken := range malformed() {
		if len(broken) < 1000 {
			f.Add([]byte(`{"records":[` + exported("") + "," + broken + "]}"))
		}
	}
	for _, input := range []string{"{} x", "{}]", "[1,]", "nul", "-", "{}\x00", `\ud83d\ude00\u00e9\/\n`} {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		records, bad := activitylog.Decode(data)
		// A stream is not held to be valid, since encoding/json alone takes 0{} for two values.
		if json.Valid(data) && strings.Contains(fmt.Sprint(bad), "invalid JSON") {
			t.Errorf("valid JSON gave %v", bad)
		}
		if !validStream(data) && bad == nil {
			t.Error("invalid JSON gave no error")
		}
		for _, r := range records {
			if r.Time.IsZero() || r.Status == "" || r.ResourceID == "" || r.ResourceID != model.Printable(strings.ToLower(r.ResourceID)) {
				t.Errorf("incomplete record %+v", r)
			}
		}

		var want string
		literal := `"` + string(data) + `"`
		if json.Unmarshal([]byte(literal), &want) != nil || !utf8.Valid(data) || strings.ContainsRune(want, utf8.RuneError) {
			return
		}
		got := decodeOne(t, strings.TrimSuffix(exported(""), "}")+`,"properties":{"requestbody":`+literal+`}}`)
		if string(got.RequestBody) != want {
			t.Errorf("body %q, want %q", got.RequestBody, want)
		}
	})
}

func validStream(data []byte) bool {
	d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	for {
		if err := d.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
