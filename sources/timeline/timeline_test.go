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
	return fmt.Sprintf(`{"time":"2026-05-04T12:%02d:%02dZ","source":"test","scope":%q,%s}`+"\n", second/60, second%60, scope, rest)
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
				words := []string{fmt.Sprint(60*now.Minute() + now.Second()), o.Scope}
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
			[]string{"0 x +a synced", "1 x down", "2 x +b -a synced", "3 x -b"},
		},
		"a later run's listing proves gone what the run before it saw": {
			[]string{line(0, "x", synced) + line(1, "x", a) + line(2, "x", b+`,"listing":true`) + line(3, "x", synced)},
			[]string{"0 x synced", "1 x +a", "2", "3 x +b -a"},
		},
		"so it does if it is empty, or begins with an outage": {
			[]string{line(0, "x", synced) + line(1, "x", a) + line(2, "x", down+`,"listing":true`) + line(3, "x", synced)},
			[]string{"0 x synced", "1 x +a", "2 x down", "3 x -a synced"},
		},
		"where no line says so, a later listing begins after the last long pause": {
			[]string{line(0, "x", synced) + line(1, "x", a) + line(200, "x", b) + line(260, "x", synced)},
			[]string{"0 x synced", "1 x +a", "200 x +b", "260 x -a"},
		},
		"a pause does not cut short a first listing, or one whose start is marked": {
			[]string{line(0, "x", a) + line(200, "x", synced) + line(201, "x", a+`,"listing":true`) + line(500, "x", b) + line(500, "x", synced)},
			[]string{"0 x +a", "200 x synced", "201", "500 x +a +b"},
		},
		"a recorded outage outlasts the objects that are read during it": {
			[]string{line(0, "x", synced) + line(1, "x", down+`,"until_readable":true`) + line(2, "x", a) + line(3, "x", `"readable":true`)},
			[]string{"0 x synced", "1 x down", "2 x +a down", "3 x synced"},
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

func TestAnUnknownKeyIsWarnedOfOnce(t *testing.T) {
	var log bytes.Buffer
	content := line(0, "x", `"object":"a","Synced":true`) + strings.Repeat(line(1, "x", `"object":{"inner":1},"delted":true`), 2)
	_, err := timeline.Play(t.Context(), []timeline.File{{Name: "typo", Content: strings.NewReader(content)}}, timeline.Options{
		Translator: func(string, string) (model.Translator, error) { return &names{}, nil },
		Observe:    func(time.Time, []model.Observation) error { return nil },
		Logger:     slog.New(slog.NewTextHandler(&log, nil)),
	})
	if text := log.String(); err != nil || strings.Count(text, "\n") != 1 || !strings.Contains(text, "where=typo:2 key=delted nearest=deleted") {
		t.Errorf("got %v, and the log:\n%s", err, text)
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
