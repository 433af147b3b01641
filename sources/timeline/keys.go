package timeline

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/nearest"
)

// maxWarnings is how many unknown keys of one play are logged.
const maxWarnings = 100

// keyCheck warns once of each key that a line should not have. A misspelt
// "deleted" would otherwise change the findings unnoticed.
type keyCheck struct {
	logger        *slog.Logger
	known, warned []string
}

func newKeyCheck(logger *slog.Logger) *keyCheck {
	k := &keyCheck{logger: logger}
	for field := range reflect.TypeFor[model.Line]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		k.known = append(k.known, name)
	}
	return k
}

func (k *keyCheck) check(r *reader) {
	if k.logger == nil {
		return
	}
	text := r.text
	if bytes.HasPrefix(r.line.Object, []byte("{")) {
		// The object is nearly all of the line, and need not be parsed again.
		text = bytes.Replace(text, r.line.Object, []byte("{}"), 1)
	}
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(text, &keys) // The reader has already parsed it as an object.
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		key = model.Clip(key, 40)
		// The decoder takes a key in any case.
		if len(k.warned) < maxWarnings && !slices.Contains(k.known, strings.ToLower(key)) && !slices.Contains(k.warned, key) {
			k.warned = append(k.warned, key)
			k.logger.Warn("a timeline line has an unknown key, which is ignored", "where", r.where(), "key", key, "nearest", nearest.Name(key, k.known))
		}
	}
}
