package config_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
)

func TestAMisspeltKindGetsAWarning(t *testing.T) {
	c := mustLoad(t, `sources:
  kubernetes:
    - skip:
        - nodes
        - ingreses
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
		`w.yaml:5: sources.kubernetes[0].skip[1]: "ingreses" is no kind that watcherd reads, unless it is a custom one; the nearest is "ingresses"`,
		`w.yaml:6: sources.kubernetes[0].skip[2]: "secrets" skips nothing; write helm: false`,
		`w.yaml:10: watch.include[1].kind: "Deploymnet" is no kind that watcherd judges, unless it is a custom one; the nearest is "Deployment"`,
		`w.yaml:12: watch.exclude[0].kind: "Statful*" is no kind that watcherd judges, unless it is a custom one; the nearest is "StatefulSet"`,
		`w.yaml:13: watch.exclude[1].kind: "microsoft.app/containerapps" fits no resource; write its name, "Container App"`,
		"w.yaml:13: watch.exclude[1].kind: \"ReplicaSet\" fits no resource, since that kind is read only as evidence; see `watcherd kinds`",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestKindsAreTakenAsUsersSpellThem(t *testing.T) {
	kinds := []string{"Deployment", "Service", "Service.serving.example.com", "Rollout", "Policy.example.com", "Policy.example.org"}
	for spelling, want := range map[string][]string{
		"deployments": {"Deployment"}, "Deployment.apps": {"Deployment"}, "apps/v1/Deployment": {"Deployment"}, "rollouts.argoproj.io": {"Rollout"},
		"Service": {"Service"}, "services.serving.example.com": {"Service.serving.example.com"},
		"policy": {"Policy.example.com", "Policy.example.org"}, "policies.example.com": {"Policy.example.com"},
		"example.org/Policy": {"Policy.example.org"}, "*.example.org": {"Policy.example.org"},
	} {
		c := mustLoad(t, fmt.Sprintf("{sources: {kubernetes: [{skip: [%[1]q]}]}, watch: {exclude: [{kind: %[1]q}]}}", spelling))
		watched := c.Engine().Watch
		excluded := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return watched(&model.Resource{Kind: kind}) })
		if !slices.Equal(excluded, want) || len(c.Warnings) > 0 && spelling != "policy" {
			t.Errorf("%s excludes %v, and warns %v", spelling, excluded, c.Warnings)
		}
	}
}
