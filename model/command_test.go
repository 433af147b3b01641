package model_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestCommandSurvivesARealShell(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no sh on PATH")
	}
	words := []string{"plain-1.2", "", "two words", "it's", "$(echo no)", "`echo no`", "a;b", "*", "~", "#", `\`, `"`, "naïve"}
	line := model.Command(append([]string{"printf", `%s\n`}, words...)...)
	out, err := exec.CommandContext(t.Context(), sh, "-c", line).Output()
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	if want := strings.Join(words, "\n") + "\n"; string(out) != want {
		t.Errorf("%s printed %q, want %q", line, out, want)
	}
}

func TestCommandHoldsNoControlCharacters(t *testing.T) {
	if got, want := model.Command("echo", "a\nb\x1b[2J\u202e"), "echo 'a b\ufffd[2J\ufffd'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClipCountsCharacters(t *testing.T) {
	for text, want := range map[string]string{"abcd": "abcd", "éééé": "éééé", "ééééé": "ééé…"} {
		if got := model.Clip(text, 4); got != want {
			t.Errorf("Clip(%q, 4) = %q, want %q", text, got, want)
		}
	}
}

func TestABuiltCommandSurvivesARealShell(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no sh on PATH")
	}
	show := model.NewCommand("printf", "<%s>")
	line := model.Chain(show.With("a && b"), show.WithOutputOf(show.With(`it's "$(x)" *`))).String()
	out, err := exec.CommandContext(t.Context(), sh, "-c", line).Output()
	if want := `<a && b><<it's "$(x)" *>>`; err != nil || string(out) != want {
		t.Errorf("%s printed %q (%v), want %q", line, out, err, want)
	}
}

func TestAStoredFixReadsBackAsWhatItWas(t *testing.T) {
	for stored, command := range map[string]bool{"": false, "Run it again.": false, "watcherd doctor": true, "echo 'two  spaces'": true} {
		if fix := model.ParseFix(stored); fix.String() != stored || (len(fix.Words) > 0) != command {
			t.Errorf("%q reads as %#v", stored, fix)
		}
	}
}
