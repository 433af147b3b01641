package detectors_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/daemon"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

// TestTimelines replays each testdata/DETECTOR/NAME.jsonl, with NAME.yaml as the
// configuration if there is one, and expects the transitions in NAME.want.
func TestTimelines(t *testing.T) {
	for _, d := range detectors.All() {
		t.Run(d.Name, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join("testdata", d.Name, "*.jsonl"))
			var fires, silent bool
			for _, path := range paths {
				name := strings.TrimSuffix(path, ".jsonl")
				want := expected(t, name)
				silent = silent || len(want) == 0
				fires = fires || slices.ContainsFunc(want, func(line string) bool { return strings.Contains(line, d.Name) })
				t.Run(filepath.Base(name), func(t *testing.T) {
					if diff := cmp.Diff(want, replay(t, name)); diff != "" {
						t.Errorf("(-want +got):\n%s", diff)
					}
				})
			}
			if !fires || !silent {
				t.Error("it needs a timeline in which it fires, and a healthy one that looks alike")
			}
		})
	}
}

// expected returns the lines that are neither empty nor comments.
func expected(t *testing.T, name string) (lines []string) {
	text, err := os.ReadFile(name + ".want")
	must(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

func replay(t *testing.T, name string) (lines []string) {
	cfg := config.Default()
	if _, err := os.Stat(name + ".yaml"); err == nil {
		cfg, err = config.Load(name+".yaml", func(string) (string, bool) { return "", false })
		must(t, err)
	}
	file, err := os.Open(name + ".jsonl")
	must(t, err)
	defer file.Close()
	output := func(batch model.Batch) error {
		for _, reject := range batch.Rejects {
			t.Errorf("%s: %s", reject.Where, reject.Reason)
		}
		for _, transition := range batch.Transitions {
			lines = append(lines, describe(transition))
		}
		return nil
	}
	files := []timeline.File{{Name: file.Name(), Content: file}}
	must(t, daemon.Replay(t.Context(), files, daemon.ReplayOptions{Config: cfg, Settle: time.Hour, Output: output}))
	return lines
}

// describe gives "TIME EVENT SEVERITY DETECTOR NAME CAUSE", then "by ACTOR" and "(symptom)" where they apply.
// NAME is the last two parts of the resource's id.
func describe(t model.Transition) string {
	f := t.Finding
	id := strings.Split(f.Resource, "/")
	line := fmt.Sprintf("%s %s %s %s %s %s", t.Time.Format(time.TimeOnly), t.Event, f.Severity, f.Detector,
		strings.TrimPrefix(strings.Join(id[len(id)-2:], "/"), "/"), f.Cause.Code)
	if f.Change != nil && f.Change.Actor != "" {
		line += " by " + f.Change.Actor
	}
	if f.CausedBy != "" {
		line += " (symptom)"
	}
	return line
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
