package timeline_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

type idle struct{}

func (idle) Apply(json.RawMessage, bool) error { return nil }
func (idle) StartListing()                     {}
func (idle) FinishListing()                    {}
func (idle) Flush() model.Observation          { return model.Observation{} }

func playIdly(t *testing.T, text string) (time.Time, error) {
	var last time.Time
	return timeline.Play(t.Context(), []timeline.File{{Name: "saved", Content: strings.NewReader(text)}}, timeline.Options{
		Translator: func(string, string) (model.Translator, error) { return idle{}, nil },
		Observe: func(now time.Time, _ []model.Observation) error {
			if now.Before(last) {
				t.Errorf("the clock went back from %v to %v", last, now)
			}
			last = now
			return nil
		},
	})
}

func TestTimesAsScriptsWriteThem(t *testing.T) {
	for _, spelling := range []string{"2026-03-02 10:00:00+00:00", "2026-03-02T11:00:00.000+0100"} {
		end, err := playIdly(t, `{"time":"`+spelling+`","source":"aws","object":{}}`)
		if !end.Equal(time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)) || err != nil {
			t.Errorf("%s: %v, %v", spelling, end, err)
		}
	}
}

func FuzzPlay(f *testing.F) {
	const at = `{"source":"aws","scope":"1","time":"2026-03-02T10:00:0`
	f.Add(at + `0Z","object":{}}` + "\n" + at + `1Z","synced":true}` + "\n\n" + at + `2Z","error":"down"}` + "\n" + at + `3Z","readable":true}`)
	f.Add(at + `5Z","object":{},"deleted":true}` + "\n" + at + `1Z","object":null}`)
	f.Add(`[{"time":3}]`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := playIdly(t, text); err != nil && !strings.HasPrefix(err.Error(), "saved:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
