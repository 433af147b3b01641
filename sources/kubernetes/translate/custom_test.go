package translate

import (
	"testing"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

func TestBuiltInRules(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range builtInRules() {
		key := KindKey(entry.APIVersion, entry.Kind)
		if err := rules.Check(entry.Rule); err != nil {
			t.Errorf("%s: %v", key, err)
		}
		if seen[key] {
			t.Errorf("%s has two entries", key)
		}
		seen[key] = true
	}
}
