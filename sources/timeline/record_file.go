package timeline

import (
	"bytes"
	"io"
	"os"
	"slices"
)

// wholeLines is a file that takes back the written part of a write that fails.
type wholeLines struct{ file *os.File }

func (w wholeLines) Write(line []byte) (int, error) {
	n, err := w.file.Write(line)
	if err != nil && n > 0 {
		if end, failure := w.file.Seek(0, io.SeekCurrent); failure == nil && truncate(w.file, end-int64(n)) == nil {
			n = 0
		}
	}
	return n, err
}

// truncate shortens a file, and makes the next write follow what is left.
func truncate(file *os.File, size int64) error {
	if err := file.Truncate(size); err != nil {
		return err
	}
	_, err := file.Seek(size, io.SeekStart)
	return err
}

// unendedLine returns what follows a file's last line end, up to [longestLine] of it.
func unendedLine(name string, size int64) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for length := int64(4 << 10); ; length *= 4 {
		tail := make([]byte, min(length, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, err
		}
		if end := bytes.LastIndexByte(tail, '\n'); end >= 0 || length >= min(size, longestLine) {
			return tail[end+1:], nil
		}
	}
}

// halfRecorded returns how many bytes at the end of text are half lines that a [Recorder] wrote.
func halfRecorded(text []byte) (length int) {
	for _, line := range slices.Backward(splitJoined(text)) {
		start := bytes.TrimRight(line[:min(len(line), len(recordedStart))], "\x00")
		if !bytes.HasPrefix([]byte(recordedStart), start) || !cutShort(line) {
			break
		}
		length += len(line)
	}
	return length
}
