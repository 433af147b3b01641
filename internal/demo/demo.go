// Package demo holds the timelines that `watcherd demo` plays. They are
// synthetic, in the providers' own formats, and `watcherd replay` takes them too.
package demo

import (
	"bytes"
	"embed"
	"io/fs"
	"regexp"
	"time"

	"github.com/watcherd/watcherd/sources/timeline"
)

// Settle is how long the clock must run on after the last line for every fault to fire.
const Settle = 10 * time.Minute

// length covers the timelines and Settle, so that no finding is dated in the future.
const length = 40 * time.Minute

//go:embed timelines/*.jsonl
var files embed.FS

// Timelines returns the timelines, with every time in them moved so that they have just ended.
func Timelines(now time.Time) ([]timeline.File, error) {
	const layout = "2006-01-02T15:04:05"
	written := time.Date(2026, time.January, 15, 9, 0, 0, 0, time.UTC)
	shift := now.Truncate(time.Second).Add(-length).Sub(written)
	times := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

	names, err := fs.Glob(files, "timelines/*.jsonl")
	if err != nil {
		return nil, err
	}
	var timelines []timeline.File
	for _, name := range names {
		content, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		content = times.ReplaceAllFunc(content, func(text []byte) []byte {
			moment, err := time.Parse(layout, string(text))
			if err != nil {
				return text
			}
			return moment.Add(shift).AppendFormat(nil, layout)
		})
		timelines = append(timelines, timeline.File{Name: name, Content: bytes.NewReader(content)})
	}
	return timelines, nil
}
