package config_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAMisspeltKindGetsAWarning(t *testing.T) {
	c := mustLoad(t, `sources:
  kubernetes:
    - skip:
        - nodes
        - Ingress
        - secrets
watch:
  include:
    - kind: [Helm release, HelmRelease, container app, "*pool", Cluster, VPC endpoint, Atlas private endpoint]
    - kind: Deploymnet
  exclude:
    - kind: {not: "Statful*"}
    - kind: [microsoft.app/containerapps, ReplicaSet]`)
	var got []string
	for _, warning := range c.Warnings {
		got = append(got, warning.String())
	}
	want := []string{
		`w.yaml:5: sources.kubernetes[0].skip[1]: "Ingress" is no kind that watcherd reads, and skips nothing; the nearest is "ingresses"`,
		`w.yaml:6: sources.kubernetes[0].skip[2]: "secrets" skips nothing; write helm: false`,
		`w.yaml:10: watch.include[1].kind: "Deploymnet" is no kind that watcherd judges; the nearest is "Deployment"`,
		`w.yaml:12: watch.exclude[0].kind: "Statful*" is no kind that watcherd judges; the nearest is "StatefulSet"`,
		`w.yaml:13: watch.exclude[1].kind: "microsoft.app/containerapps" fits no resource; write its name, "Container App"`,
		"w.yaml:13: watch.exclude[1].kind: \"ReplicaSet\" fits no resource, since that kind is read only as evidence; see `watcherd kinds`",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if skip := c.Sources.Kubernetes[0].Skip; !slices.Equal(skip, []string{"nodes"}) {
		t.Errorf("the source is told to skip %q", skip)
	}
}
