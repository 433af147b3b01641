package timeline_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

func atSecond(second int) func() time.Time {
	return func() time.Time { return time.Date(2026, 5, 4, 12, 0, second, 0, time.UTC) }
}

func named(name string) model.Line {
	return model.Line{Source: "test", Scope: "x", Object: json.RawMessage(`"` + name + `"`)}
}

func TestALineThatIsCutAnywhereCostsOnlyItself(t *testing.T) {
	first, cut, later := line(0, "x", `"object":"a"`), line(1, "x", `"object":{"time":"é\"","b":[1.5,true]}`), line(2, "x", `"object":"c"`)
	for length := 1; length < len(cut)-1; length++ {
		for content, want := range map[string][]string{
			first + cut[:length]:                                {"0 x +a !file0:2 synced"},
			first + cut[:length] + "\x00\x00\n\n":               {"0 x +a !file0:2 synced"},
			first + cut[:length] + later:                        {"0 x +a !file0:2 synced", "2 x +c"},
			cut[:length] + first + cut[:length] + later + "{\"": {"0 x +a !file0:1 !file0:2 !file0:3 synced", "2 x +c"},
		} {
			if got, err := play(t, content); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q: %q, %v", content, got, err)
			}
		}
	}
	if got, err := play(t, strings.TrimSpace(first)+later); err != nil || !slices.Equal(got, []string{"0 x +a synced", "2 x +c"}) {
		t.Errorf("with only a line end lost: %q, %v", got, err)
	}
}

// appendTo opens a file that has some content, as the daemon does. Its result reads the file.
func appendTo(t *testing.T, content string) (*os.File, func() string) {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(t.TempDir(), "recording"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.WriteString(content)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file, func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func TestANewRunBeginsOnALineOfItsOwn(t *testing.T) {
	whole := line(0, "x", `"object":"a"`)
	for _, test := range []struct {
		found, kept string
		warns       bool
	}{
		{"", "", false},
		{whole, whole, false},
		{whole + whole[:3], whole, true},
		{whole + whole[:50] + whole[:55], whole, true},
		{strings.TrimSpace(whole) + whole[:55], whole, true},
		{whole[:40], "", true},
		{whole + whole[:len(whole)-3] + strings.Repeat("x", 50_000), whole, true},
		{whole + "\x00\x00", whole, true},
		{strings.TrimSpace(whole), whole, false},
		{"my notes", "my notes\n", false},
	} {
		var log strings.Builder
		file, content := appendTo(t, test.found)
		timeline.NewRecorder(file, atSecond(1), slog.New(slog.NewTextHandler(&log, nil))).Record(named("b"))
		if got := content(); got != test.kept+line(1, "x", `"object":"b"`) || strings.Contains(log.String(), "half a line") != test.warns {
			t.Errorf("%.200q became %.200q, with the log %q", test.found, got, &log)
		}
	}
}

// disk takes as many bytes as it has room for.
type disk struct {
	strings.Builder
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Builder.Write(p[:min(len(p), d.room)])
	if d.room -= n; n < len(p) {
		return n, errors.New("no space left")
	}
	return n, nil
}

func TestWhatAFullDiskCostsIsSaid(t *testing.T) {
	a, b := line(0, "x", `"object":"a"`), line(0, "x", `"object":"b"`)
	huge := strings.Repeat("x", 16<<20)
	for _, test := range []struct {
		name            string
		room, roomLater int
		first           string
		want, says      string
	}{
		{"room again", 0, 1000, "a", a + b, "has lost nothing"},
		{"no room until the end", len(a), 0, "a", a, "lost_lines=1"},
		{"half a line that cannot be taken back", 10, 1000, "a", a[:10], "half a line was written"},
		{"too much waits", 0, 1000, huge, "", "recording stopped"},
	} {
		var log strings.Builder
		out := &disk{room: test.room}
		recorder := timeline.NewRecorder(out, atSecond(0), slog.New(slog.NewTextHandler(&log, nil)))
		recorder.Record(named(test.first))
		out.room += test.roomLater
		recorder.Record(named("b"))
		recorder.Close()
		if out.String() != test.want || !strings.Contains(log.String(), test.says) {
			t.Errorf("%s: wrote %.200q, with the log %q", test.name, out, &log)
		}
	}
}

func TestARecordingThatGrowsIsPlayedAsItWasChecked(t *testing.T) {
	file, _ := appendTo(t, line(0, "x", `"object":"a"`)+line(1, "x", `"object":"b"`))
	content, err := os.Open(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	end, err := timeline.Play(t.Context(), []timeline.File{{Name: "live", Content: content}}, timeline.Options{
		Translator: func(string, string) (model.Translator, error) { return idle{}, nil },
		Observe: func(time.Time, []model.Observation) error {
			_, err := file.WriteString(line(2, "new", `"object":"c"`))
			return err
		},
	})
	if err != nil || !end.Equal(atSecond(1)()) {
		t.Errorf("it ended at %v, with %v", end, err)
	}
}
