package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
)

func TestPoliciesFollowTheTagsOfAResourceGroup(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	arm := armstub.Start(t)
	lab := func(env string) armstub.Resource {
		return armstub.ResourceGroup{Meta: armstub.Meta{Group: "lab", Tags: map[string]string{"env": env}}}
	}
	rejected := func(group string) armstub.Resource {
		return armstub.PrivateEndpoint{Meta: armstub.Meta{Group: group, Name: "db"}, Status: "Rejected"}
	}
	arm.Put(lab("dev"), rejected("lab"), rejected("sandbox"))
	d := binary.Run(t, program, fmt.Sprintf(`policies:
  - {match: {resource_group: [sandbox, sandbx]}, ignore: true}
  - {match: {tags: {env: dev}}, max_severity: info}
graces: {definite: 100ms}
schedules: {sweep: "@every 1s"}
sources: {%s}`, azureSource(arm, "")))

	d.Wait("the capped finding", func() bool { return len(d.Findings("state=firing&severity=info")) == 1 })
	d.Wait("a warning of the misspelt group", func() bool {
		return strings.Contains(d.Log(), "watcherd.yaml:2: policies[0].match.resource_group")
	})
	arm.Put(lab("prod"))
	d.Wait("the cap to be lifted", func() bool {
		firing := d.Findings("state=firing")
		return len(firing) == 1 && firing[0].Severity != model.Info && firing[0].Tags["env"] == "prod"
	})
	if all, warnings := d.Findings(""), strings.Count(d.Log(), "fits nothing"); len(all) != 1 || warnings != 1 {
		t.Errorf("want one finding and one warning; got %d warnings and %+v", warnings, all)
	}
}
