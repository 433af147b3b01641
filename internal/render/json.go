package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line prints one value as a line of JSON. Characters that a terminal would act
// on or hide are written as escapes, which a reader of JSON takes for the same text.
func Line[T any](out io.Writer, value T) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := out.Write(escapeInvisible(line.Bytes()))
	return err
}

// escapeInvisible need not look for quotes: in JSON these characters occur only in strings.
func escapeInvisible(line []byte) []byte {
	escaped := make([]byte, 0, len(line))
	for _, r := range string(line) {
		// The encoder has dealt with the controls before DEL. Cf holds the marks of direction, and those of no width.
		if r < '\x7f' || !unicode.In(r, unicode.Cc, unicode.Cf) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
