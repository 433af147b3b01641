package timeline_test

import (
	"log/slog"
	"strings"
	"syscall"
	"testing"

	"github.com/watcherd/watcherd/sources/timeline"
)

func TestHalfALineIsTakenBackFromAFile(t *testing.T) {
	// The limit holds for all of the process's files, so it is far above the size of the others.
	earlier := strings.Repeat("\n", 1<<20)
	file, content := appendTo(t, earlier)
	recorder := timeline.NewRecorder(file, atSecond(0), slog.New(slog.DiscardHandler))
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	limit := func(size uint64) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}); err != nil {
			t.Fatal(err)
		}
	}
	limit(uint64(len(earlier)) + 20)
	recorder.Record(named("a"))
	limit(usual.Cur)
	if got := content()[len(earlier):]; got != "" {
		t.Errorf("the full disk left %q", got)
	}
	recorder.Record(named("b"))
	if got := content()[len(earlier):]; got != line(0, "x", `"object":"a"`)+line(0, "x", `"object":"b"`) {
		t.Errorf("with room again, the file has %q", got)
	}
}
