// Package snapshot judges what kubectl, az, aws and Atlas printed at one moment.
//
// It finds the objects in a file, tells each one's provider, and feeds the
// daemon's own translators and engine. Unlike a live source, a file does not
// prove that what it lacks does not exist. Each translator says which verdicts
// would rest on something absent, and those become a [model.Gap]; this package
// knows no kinds. A file or object that cannot be understood is an error that
// names the file and line.
package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/sources/timeline"
)

// The limits of one file.
const (
	// MaxSize holds some 30,000 pods as kubectl prints them in JSON.
	MaxSize = 512 << 20
	// maxObject is many times the 1.5 MB that Kubernetes stores, and the 4 MB that ARM takes.
	maxObject = 16 << 20
	maxDepth  = 100
	// previewSize is how much JSON is checked before the rest is read, since the file may be of the wrong kind.
	previewSize = 1 << 20
)

var errTooDeep = fmt.Errorf("it is nested more than %d deep, the limit", maxDepth)

// Snapshot is the objects of any number of files. The zero value is empty.
type Snapshot struct {
	objects []object
	// notes say what the files themselves show to be missing.
	notes []string
	size  timeline.SizeGuard
}

// object is one provider object, as its translator takes it.
type object struct {
	// where is the file and line.
	where    string
	provider provider
	// subscription is empty unless the object has an ARM id.
	subscription string
	body         []byte
	// deleted is set by a watch event, until the file has been read.
	deleted bool
}

// Read adds the objects in a file of JSON or YAML. Of two that are the same object, the later counts.
func (s *Snapshot) Read(file *input.File) error {
	text := bytes.NewBuffer(make([]byte, 0, file.Size()+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(file, previewSize)); err != nil {
		return err
	}
	rest := io.Reader(file)
	if !isJSON(text.Bytes()) {
		rest = io.LimitReader(file, maxYAMLSize)
	} else if text.Len() == previewSize {
		if err := new(Snapshot).addText(file.Name(), text.Bytes()); err != nil && !errors.Is(err, errCutShort) {
			return err
		}
	}
	if _, err := text.ReadFrom(rest); err != nil {
		return err
	}
	return s.addText(file.Name(), text.Bytes())
}

func (s *Snapshot) addText(file string, text []byte) error {
	each, empty := eachYAMLValue, true
	if isJSON(text) {
		each = eachJSONValue
	}
	err := each(text, func(v value) error {
		empty = false
		return s.add(file, v, listOf{})
	})
	if err == nil && empty {
		err = errors.New("it holds no data")
	}
	if located, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", file, located.line, located.err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	s.dropDeleted()
	return nil
}

func isJSON(text []byte) bool {
	start := bytes.TrimLeft(text, space)
	return len(start) > 0 && (start[0] == '{' || start[0] == '[')
}

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
