package catalog_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/catalog"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

func TestEachKindIsDeclaredOnceAndInFull(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range catalog.All() {
		key := k.Provider + " " + strings.ToLower(k.Type)
		if seen[key] || k.Type == "" || len(k.Permissions) == 0 || (k.Name == "") != (k.Depth == model.DepthEvidence) {
			t.Errorf("%+v is declared twice, or lacks something", k)
		}
		seen[key] = true
	}
}

// Resource ids and recordings name a kind by its key, and RBAC by its resource and group.
func TestKubernetesKindsCanBeToldApart(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range translate.Kinds() {
		if seen[k.Key()] || seen[k.GroupResource()] {
			t.Errorf("%s shares a name with another kind", k.GroupResource())
		}
		seen[k.Key()], seen[k.GroupResource()] = true, true
	}
}
