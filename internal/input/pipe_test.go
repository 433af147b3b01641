package input_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/input"
)

// endless is a pipe that repeats its text for ever.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestWhatIsTooLargeIsRefusedWithoutBeingHeld(t *testing.T) {
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, "{\"level\":\"info\",\"message\":\"the same words on each line\",\"minute\":%d}\n", i/100)
	}
	for name, raw := range map[string]io.Reader{
		"pipe": &endless{text: lines.String()},
		"gzip": strings.NewReader(strings.Repeat(gzipped(lines.String()), 30)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(raw, input.Options{Limit: 32 << 20})
		runtime.ReadMemStats(&after)
		// Holding it takes at least its size. How much less is taken varies, since the race detector empties pools at random.
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; fmt.Sprint(err) != "f: it is larger than 32 MiB, the limit" || mib >= 32 {
			t.Errorf("%s: %v, after %d MiB", name, err, mib)
		}
	}
}

func TestTheStartOfAPipeIsGivenBeforeItEnds(t *testing.T) {
	pipe := &endless{text: strings.Repeat("y\n", 1000)}
	f, err := input.New("f", pipe, input.Options{Rewind: true})
	if err == nil {
		_, err = f.Read(make([]byte, 100))
	}
	if err != nil || pipe.read > 1<<20 {
		t.Errorf("%v, after %d bytes", err, pipe.read)
	}
}

func TestALongPipeIsReadTwice(t *testing.T) {
	for _, size := range []int{0, 1 << 20, 5 << 19} {
		text := strings.Repeat("{\"a\":1234567890}\n", size/16)[:size]
		f, err := input.New("f", struct{ io.Reader }{strings.NewReader(text)}, input.Options{Rewind: true})
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			_, seekError := f.Seek(0, io.SeekStart)
			if got, err := io.ReadAll(f); string(got) != text || err != nil || seekError != nil {
				t.Errorf("%d bytes of %d, %v, %v", len(got), size, err, seekError)
			}
		}
	}
}
