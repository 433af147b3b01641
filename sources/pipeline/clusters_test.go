package pipeline_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/sources/pipeline"
)

func TestMatchClusters(t *testing.T) {
	known, unknown := map[string]string{"k8s://prod": "a", "k8s://test": "b"}, map[string]string{"k8s://prod": ""}
	for _, c := range []struct {
		name, identity string
		watched        map[string]string
		want, note     string
	}{
		{"aks-admin", "a", known, "prod", ""},
		{"test", "a", known, "prod", ""},
		{"prod", "", known, "prod", ""},
		{"prod", "a", unknown, "prod", ""},
		{"prod", "c", known, "prod~other", "is another one"},
		{"kind", "c", known, "kind", "does not watch it"},
		{"aks-admin", "", unknown, "aks-admin", "the pipeline may not get"},
		{"aks-admin", "a", unknown, "aks-admin", "cannot list namespaces"},
	} {
		report, notes := pipeline.MatchClusters(pipeline.Report{
			Clusters: map[string]string{c.name: c.identity}, Resources: []string{"k8s://" + c.name + "/shop/deployment/api", "/subscriptions/1"},
		}, c.watched)
		said := strings.Join(notes, "")
		if report.Resources[0] != "k8s://"+c.want+"/shop/deployment/api" || report.Resources[1] != "/subscriptions/1" ||
			!strings.Contains(said, c.note) || c.note == "" && said != "" {
			t.Errorf("%+v: got %q, %q", c, report.Resources, notes)
		}
	}
}
