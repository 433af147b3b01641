package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
)

// recordedStart is how each line of a [Recorder] begins.
const recordedStart = `{"time":"`

// cutShort reports whether text is the start of a JSON object, as a full disk
// or a kill leaves it. A loss of power may leave zeros after it.
func cutShort(text []byte) bool {
	if text = bytes.TrimRight(text, "\x00"); len(text) == 0 {
		return true
	}
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	return text[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

// splitJoined parts lines that have no line end between them, as when an older
// watcherd appended to half a line. No provider's object begins as a recorded
// line does, and inside a string the quotes would be escaped.
func splitJoined(text []byte) [][]byte {
	const mostJoined = 100
	start := regexp.MustCompile(regexp.QuoteMeta(recordedStart) + `[\d:.TZ-]+","source":"`)
	var lines [][]byte
	from := 0
	for _, match := range start.FindAllIndex(text, mostJoined) {
		if match[0] > 0 {
			lines, from = append(lines, text[from:match[0]]), match[0]
		}
	}
	return append(lines, text[from:])
}
