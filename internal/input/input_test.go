package input_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/watcherd/watcherd/internal/input"
)

const clean = "{\n  \"actor\": \"José 🎨\"\n}\n"

func encoded(e encoding.Encoding, text string) string {
	out, _ := e.NewEncoder().String(text)
	return out
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func read(raw io.Reader, options input.Options) (string, error) {
	f, err := input.New("f", raw, options)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(f)
	return string(text), err
}

func noted(raw string) (text string, notes []input.Note, err error) {
	text, err = read(strings.NewReader(raw), input.Options{Limit: 64 << 20, Note: func(n input.Note) { notes = append(notes, n) }})
	return text, notes, err
}

func forms() map[string]string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	powerShell := encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf)
	return map[string]string{
		"clean": clean, "mark": "\ufeff" + clean, "crlf": crlf, "cr": strings.ReplaceAll(clean, "\n", "\r"),
		"utf-16":              powerShell,
		"utf-16 big":          encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"utf-16 unmarked":     encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), crlf),
		"utf-16 big unmarked": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
		"utf-32":              encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), clean),
		"gzip":                gzipped(clean), "gzip of utf-16": gzipped(powerShell),
		"joined gzips": gzipped(clean[:2]) + gzipped("\ufeff"+clean[2:]),
	}
}

func TestEveryFormGivesTheCleanText(t *testing.T) {
	for name, raw := range forms() {
		for _, from := range []io.Reader{strings.NewReader(raw), iotest.OneByteReader(strings.NewReader(raw))} {
			if got, err := read(from, input.Options{}); got != clean || err != nil {
				t.Errorf("%s: %q, %v", name, got, err)
			}
		}
	}
}

func TestLongLinesAreKeptWhole(t *testing.T) {
	line := strings.Repeat("é", 32<<10) + "WARNING: " + strings.Repeat("é", 50_000) + "\n"
	if got, _, err := noted(strings.ReplaceAll(line+line, "\n", "\r\n")); got != line+line || err != nil {
		t.Errorf("%d bytes of %d, %v", len(got), 2*len(line), err)
	}
}

func TestMessagesAreLeftBlankAndNoted(t *testing.T) {
	for preamble, wantNotes := range map[string]int{
		"WARNING: The behavior of this command has been altered\n":                                    1,
		"Warning: v1 Endpoints is deprecated\nW0302 10:00:00.123456 7 warnings.go:70] old\n":          2,
		"\x1b[33mWARNING: coloured\x1b[0m\n":                                                          1,
		"Command group 'afd' is in preview. Reference and support levels: https://example.com\n\n":    1,
		"/opt/az/pkey.py:82: DeprecationWarning: old\n  \"cipher\": algorithms.TripleDES,\n":          1,
		"az : WARNING: preview\nAt line:1 char:1\n+ az afd list\n    + CategoryInfo : NotSpecified\n": 2,
		"```json\n": 0,
	} {
		for _, data := range []string{clean, "kind: List\n", "- id: a\n", "[]\n"} {
			got, notes, err := noted(preamble + data)
			if want := strings.Repeat("\n", strings.Count(preamble, "\n")) + data; got != want || len(notes) != wantNotes || err != nil {
				t.Errorf("%q: %q, %v, %v", preamble+data, got, notes, err)
			}
		}
	}
}

func TestAnErrorAmongTheDataIsAFailure(t *testing.T) {
	got, notes, _ := noted("{}\nError from server (Forbidden): pods is forbidden\n{}\n")
	if got != "{}\n\n{}\n" || len(notes) != 1 || !notes[0].Failure || !strings.HasPrefix(notes[0].String(), "f:2: ") {
		t.Errorf("%q, %v", got, notes)
	}
}

func TestDataIsNeverTakenForAMessage(t *testing.T) {
	for _, text := range []string{
		"ame\": \"cut off\"}\n{\"name\": \"whole\"}\n",
		"Time,Status,Caller,Message\n1,2,3,\"first\n- second\"\n",
		"status:\n  message: |\n    Error: it failed\n    {}\n",
	} {
		if got, notes, err := noted(text); got != text || notes != nil || err != nil {
			t.Errorf("%q: %q, %v, %v", text, got, notes, err)
		}
	}
}

func TestNothingIsGuessedUnheard(t *testing.T) {
	const typo = "listen 127.0.0.1\nstore: a\n"
	if got, err := read(strings.NewReader(typo), input.Options{}); got != typo || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	const ansi = "a\r\nJos\xe9\r\n"
	if _, err := read(strings.NewReader(ansi), input.Options{}); fmt.Sprint(err) != "f:2: the text is not UTF-8; save it as UTF-8" {
		t.Error(err)
	}
	if got, notes, _ := noted(ansi); got != "a\nJosé\n" || len(notes) != 1 || notes[0].Line != 2 {
		t.Errorf("%q, %v", got, notes)
	}
	const secret = "Error: \xe9\r"
	if got, err := read(strings.NewReader(secret), input.Options{Verbatim: true}); got != secret || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	packed := gzipped(strings.Repeat(clean, 100))
	for want, raw := range map[string]string{
		"f: it is a zip archive":   "PK\x03\x04rest",
		"f: it is gzipped twice":   gzipped(packed),
		"f: it is a tar archive":   gzipped("name" + strings.Repeat("\x00", 253) + "ustar\x0000"),
		"f: it is not text":        "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 50),
		"damaged or cut short":     packed[:len(packed)-5],
		"over 500 times its size":  strings.Repeat(gzipped(strings.Repeat(" ", 4<<20)), 8),
		"f: the gzip data is dama": "\x1f\x8bno",
	} {
		if _, _, err := noted(raw); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := read(strings.NewReader(gzipped(strings.Repeat(clean, 50_000))), input.Options{Limit: 1 << 20})
	if !strings.Contains(fmt.Sprint(err), "larger than 1 MiB") {
		t.Error(err)
	}
	if _, err := input.Open(t.TempDir(), input.Options{}); !strings.Contains(fmt.Sprint(err), "it is a folder") {
		t.Error(err)
	}
}

func TestASecondReadingIsTheSameAndQuiet(t *testing.T) {
	raw := gzipped("WARNING: once\n" + clean)
	path := filepath.Join(t.TempDir(), "f.gz")
	if err := os.WriteFile(path, []byte(raw), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{path, "-"} {
		notes := 0
		f, err := input.Open(name, input.Options{Stdin: strings.NewReader(raw), Rewind: true, Note: func(input.Note) { notes++ }})
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		for range 2 {
			_, seekError := f.Seek(0, io.SeekStart)
			if got, err := io.ReadAll(f); string(got) != "\n"+clean || notes != 1 || err != nil || seekError != nil {
				t.Errorf("%s: %q, %d notes, %v, %v", name, got, notes, seekError, err)
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, raw := range forms() {
		f.Add([]byte(raw))
	}
	f.Add([]byte("WARNING: a\r\nprose\xff\n```\n{}"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, _, err := noted(string(raw))
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if !utf8.ValidString(text) || strings.Contains(text, "\r") {
			t.Errorf("not plain text: %q", text)
		}
		plain := utf8.Valid(raw) && !bytes.ContainsAny(raw, "\r\x00")
		if plain && err == nil && strings.Count(text, "\n") != bytes.Count(raw, []byte("\n")) {
			t.Errorf("lines moved: %q", text)
		}
	})
}
