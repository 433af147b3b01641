package render_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/render"
)

func TestJSONEscapesWhatATerminalWouldActOn(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[2J\x7f\u0085\u009b2J":       `"\u001b[2J\u007f\u0085\u009b2J"`,
		"a\u202eb\u2066c\u200fd\u061c":    `"a\u202eb\u2066c\u200fd\u061c"`,
		"\\\u200b\ufeff\U000e0041\u2028":  `"\\\u200b\ufeff\udb40\udc41\u2028"`,
		"José <&> 日本 שלום 🎨 \ufffd \\u9b": `"José <&> 日本 שלום 🎨 ` + "\ufffd" + ` \\u9b"`,
	} {
		var out strings.Builder
		var back string
		if err := render.Line(&out, text); err != nil || out.String() != want+"\n" {
			t.Errorf("%q is printed as %q (%v), want %q", text, out.String(), err, want)
		}
		if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text {
			t.Errorf("%q is read back as %q (%v)", text, back, err)
		}
	}
}
