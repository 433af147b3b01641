// Package snapshot judges what kubectl, az, aws and Atlas printed at one moment.
//
// It finds the objects in a file, tells each one's provider, and feeds the
// daemon's own translators and engine. Unlike a live source, a file does not
// prove that what it lacks does not exist, so this package decides what can be
// judged: a verdict that would rest on something absent becomes a [Gap]. A file
// or object that cannot be understood is an error that names the file and line.
package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/watcherd/watcherd/internal/input"
)

// The limits of one file.
const (
	// MaxSize holds some 30,000 pods as kubectl prints them in JSON.
	MaxSize = 512 << 20
	// maxObject is many times the 1.5 MB that Kubernetes stores, and the 4 MB that ARM takes.
	maxObject = 16 << 20
	maxDepth  = 100
)

var errTooDeep = fmt.Errorf("it is nested more than %d deep, the limit", maxDepth)

// Snapshot is the objects of any number of files. The zero value is empty.
type Snapshot struct {
	objects []object
	// notes say what the files themselves show to be missing.
	notes []string
}

// object is one provider object, as its translator takes it.
type object struct {
	// where is the file and line.
	where    string
	provider provider
	body     []byte
}

// Read adds the objects in a file of JSON or YAML. Of two that are the same object, the later counts.
func (s *Snapshot) Read(file *input.File) error {
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	var values []value
	switch start := bytes.TrimLeft(text, space); {
	case len(start) == 0:
	case start[0] == '{' || start[0] == '[':
		values, err = jsonValues(text)
	default:
		values, err = yamlValues(text)
	}
	if err == nil && len(values) == 0 {
		return fmt.Errorf("%s: it holds no data", file.Name())
	}
	for i := 0; err == nil && i < len(values); i++ {
		err = s.add(file.Name(), values[i], listOf{})
	}
	if located, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", file.Name(), located.line, located.err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
