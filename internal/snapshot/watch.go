package snapshot

import (
	"encoding/json"
	"slices"

	"github.com/go-faster/jx"
)

// isWatchEvent recognizes what `kubectl get --watch --output-watch-events` prints, and the API's own watches.
func isWatchEvent(m map[string]value) bool {
	return m["object"].is(jx.Object) && slices.Contains([]string{"ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"}, m["type"].str())
}

func (s *Snapshot) addWatchEvent(file string, m map[string]value, in listOf) error {
	if m["type"].str() == "BOOKMARK" {
		return nil
	}
	first := len(s.objects)
	in.depth++
	if err := s.add(file, m["object"], in); err != nil {
		return err
	}
	for i := first; i < len(s.objects); i++ {
		s.objects[i].deleted = m["type"].str() == "DELETED"
	}
	return nil
}

// dropDeleted removes each deleted object, with the copies of it that came before.
func (s *Snapshot) dropDeleted() {
	type identity struct {
		APIVersion, Kind string
		Metadata         struct{ Namespace, Name string }
	}
	gone := map[identity]bool{}
	for i, o := range slices.Backward(s.objects) {
		if o.provider != kubernetes || !o.deleted && len(gone) == 0 {
			continue
		}
		var id identity
		_ = json.Unmarshal(o.body, &id) // The translator refuses what is wrong in one that stays.
		if o.deleted || gone[id] {
			gone[id], s.objects[i].deleted = true, true
		}
	}
	s.objects = slices.DeleteFunc(s.objects, func(o object) bool { return o.deleted })
}
