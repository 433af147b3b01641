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

// Resource ids, recordings, skip and the chart's values all name a Kubernetes kind without its group.
func TestKubernetesKindsDifferWithoutTheirGroups(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range translate.Kinds() {
		if seen[k.Name] || seen[k.Resource] {
			t.Errorf("%s shares a name with a kind of another group", k.GroupResource())
		}
		seen[k.Name], seen[k.Resource] = true, true
	}
}
