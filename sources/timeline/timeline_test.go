package timeline_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

// names is a translator whose objects are the names of resources.
type names struct {
	pending       model.Observation
	known, listed []string
}

func (n *names) Apply(object json.RawMessage, deleted bool) error {
	var name string
	if err := json.Unmarshal(object, &name); err != nil {
		return errors.New("not a name")
	}
	if deleted {
		n.pending.Gone = append(n.pending.Gone, name)
		return nil
	}
	n.known, n.listed = append(n.known, name), append(n.listed, name)
	n.pending.Resources = append(n.pending.Resources, model.Resource{ID: name})
	return nil
}

func (n *names) StartListing() { n.listed = nil }

func (n *names) FinishListing() {
	for _, name := range n.known {
		if !slices.Contains(n.listed, name) {
			n.pending.Gone = append(n.pending.Gone, name)
		}
	}
	n.known = slices.Clone(n.listed)
}

func (n *names) Flush() model.Observation {
	o := n.pending
	n.pending = model.Observation{Scope: o.Scope}
	return o
}

func line(second int, scope, rest string) string {
	return fmt.Sprintf(`{"time":"2026-05-04T12:00:%02dZ","source":"test","scope":%q,%s}`+"\n", second, scope, rest)
}

func play(t *testing.T, contents ...string) (told []string, err error) {
	var files []timeline.File
	for i, content := range contents {
		files = append(files, timeline.File{Name: fmt.Sprint("file", i), Content: strings.NewReader(content)})
	}
	_, err = timeline.Play(t.Context(), files, timeline.Options{
		Translator: func(source, scope string) (model.Translator, error) {
			if source != "test" {
				return nil, errors.New("unknown source")
			}
			return &names{pending: model.Observation{Scope: scope}}, nil
		},
		Observe: func(now time.Time, seen []model.Observation) error {
			for _, o := range seen {
				words := []string{fmt.Sprint(now.Second()), o.Scope}
				for _, r := range o.Resources {
					words = append(words, "+"+r.ID)
				}
				for _, id := range o.Gone {
					words = append(words, "-"+id)
				}
				for _, reject := range o.Rejects {
					words = append(words, "!"+reject.Where)
				}
				if o.Synced {
					words = append(words, "synced")
				}
				told = append(told, strings.TrimSpace(strings.Join(append(words, o.Unreadable), " ")))
			}
			return nil
		},
	})
	return told, err
}

func TestPlay(t *testing.T) {
	const a, b, synced, down = `"object":"a"`, `"object":"b"`, `"synced":true`, `"error":"down"`
	for name, test := range map[string]struct{ files, want []string }{
		"the first moment is the listing, and a later scope began empty": {
			[]string{"\ufeff" + line(0, "x", a) + "\r\n" + line(0, "x", b) + line(5, "y", a) + line(6, "x", a+`,"deleted":true`)},
			[]string{"0 x +a +b synced", "5 y synced", "5 y +a", "6 x -a"},
		},
		"a synced line ends the listing": {
			[]string{line(0, "x", a) + line(1, "x", b) + line(2, "x", synced)},
			[]string{"0 x +a", "1 x +b", "2 x synced"},
		},
		"an outage ends with the next line, and proves nothing gone": {
			[]string{line(0, "x", a) + line(1, "x", down) + line(2, "x", b) + line(3, "x", down) + line(4, "x", `"readable":true`)},
			[]string{"0 x +a synced", "1 x down", "2 x +b synced", "3 x down", "4 x synced"},
		},
		"a second listing proves what it lacks gone": {
			[]string{line(0, "x", a) + line(0, "x", synced) + line(1, "x", down) + line(2, "x", b) + line(2, "x", synced) + line(3, "x", synced)},
			[]string{"0 x +a synced", "1 x down", "2 x +b -a synced", "3 x"},
		},
		"a malformed object is set aside": {
			[]string{line(0, "x", a) + line(0, "x", `"object":7`) + line(0, "x", b)},
			[]string{"0 x +a +b !file0:2 synced"},
		},
		"files are merged by time": {
			[]string{line(0, "x", a) + line(2, "x", b), line(1, "y", a)},
			[]string{"0 x +a synced", "1 y +a synced", "2 x +b"},
		},
	} {
		if got, err := play(t, test.files...); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s:\n got %q, %v\nwant %q", name, got, err, test.want)
		}
	}
}

func TestABadLinePlaysNothingAndIsNamed(t *testing.T) {
	good := line(5, "x", `"object":"a"`)
	for content, want := range map[string]string{
		"":                                    "file0: the timeline is empty",
		good + "{\"time\":\n" + good:          "file0:2: not a timeline line",
		good + `{"time":}`:                    "file0:2: not a timeline line",
		good + "text" + good:                  "file0:2: not a timeline line",
		`{"time":`:                            "file0:1: not a timeline line",
		good + `["time",`:                     "file0:2: not a timeline line",
		good + "\n" + `{"source":"test"}`:     `file0:3: the line has no "time"`,
		good + line(4, "x", `"object":"a"`):   "file0:2: its time is before",
		good + line(6, "x", `"object":null`):  "file0:2: the line has none of",
		strings.Replace(good, "test", "?", 1): "file0:1: unknown source",
	} {
		if told, err := play(t, content); err == nil || !strings.Contains(err.Error(), want) || told != nil {
			t.Errorf("%q: told %q with error %v, want %s", content, told, err, want)
		}
	}
}

func TestARecordingStaysInOrderWhenTheClockStepsBack(t *testing.T) {
	var file bytes.Buffer
	now := time.Date(2026, 5, 4, 12, 0, 9, 0, time.UTC)
	recorder := timeline.NewRecorder(&file, func() time.Time { return now }, slog.New(slog.DiscardHandler))
	recorder.Record(model.Line{Source: "test", Scope: "x", Object: json.RawMessage("\"a\"\n")})
	now = now.Add(-5 * time.Second)
	recorder.Record(model.Line{Source: "test", Scope: "x", Synced: true})
	if got, err := play(t, file.String()); err != nil || !slices.Equal(got, []string{"9 x +a synced"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
