//go:build unix

package gate_test

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/kubelab"
)

// commandsAgree gives the same objects to run, verify, live check and check of a saved file.
func commandsAgree(c cluster) {
	const namespace = "agree"
	for name, tag := range map[string]string{"healthy": "1", "upgraded": "1", "crashing": "1-crash", "unpulled": "1-missing"} {
		c.lab.AddDeployment(c.t, kubelab.Deployment(namespace, name, name+":"+tag, 1))
	}
	typo := kubelab.Service(namespace, "typo")
	typo.Spec.Selector["app"] = "healthi"
	c.lab.AddService(c.t, typo)
	for _, name := range []string{"upgraded", "crashing"} {
		c.lab.AddService(c.t, kubelab.Service(namespace, name))
	}
	c.must("kubectl -n agree wait --for=condition=Available deployment/healthy deployment/upgraded")
	c.lab.SetImage(c.t, namespace, "upgraded", "upgraded:2-crash")
	want := []string{
		"critical empty-backend-pool service/crashing under deployment/crashing",
		"critical empty-backend-pool service/typo",
		"warning failed-rollout deployment/crashing",
		"warning failed-rollout deployment/unpulled",
		"warning silent-rollback deployment/upgraded",
	}

	config := c.write("watcherd.yaml", "listen: 127.0.0.1:0\ngraces: {definite: 1s}\nsources: {kubernetes: [{namespaces: [agree]}]}\n")
	daemon := c.start("run -o json --config " + config)
	daemon.awaitsThat(fmt.Sprint(want), func() bool { return slices.Equal(outline(daemon.firing()), want) })
	if err := daemon.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		c.t.Fatal(err)
	}
	alerts := daemon.exits(0).firing()

	saved := c.spawn("kubectl", "-n", namespace, "get", "all,endpointslices", "-o", "json")
	if err := saved.cmd.Wait(); err != nil {
		c.t.Fatal(err, saved.output())
	}
	for command, p := range map[string]*process{
		"verify":     c.start("verify --settle 1s -n agree -o json"),
		"check":      c.start("check -n agree -o json"),
		"check FILE": c.start("check --cluster lab -o json", c.write("saved.json", saved.stdout.String())),
	} {
		findings := lines[model.Finding](p.exits(1))
		if got := outline(findings); !slices.Equal(got, want) {
			c.t.Errorf("%s found %q, want %q", command, got, want)
		}
		for _, f := range findings {
			if !slices.ContainsFunc(alerts, func(alert model.Finding) bool { return alert.Summary == f.Summary && alert.Cause.Code == f.Cause.Code }) {
				c.t.Errorf("%s says %q (%s), and run does not", command, f.Summary, f.Cause.Code)
			}
		}
	}
}

// firing returns the latest version of each finding that a daemon has fired and not resolved.
func (p *process) firing() []model.Finding {
	var findings []model.Finding
	for line := range strings.Lines(p.stdout.String()) {
		var transition model.Transition
		// The last line may not be whole yet.
		if err := json.Unmarshal([]byte(line), &transition); err != nil {
			break
		}
		findings = slices.DeleteFunc(findings, func(f model.Finding) bool { return f.ID == transition.Finding.ID })
		if transition.Finding.State == model.Firing {
			findings = append(findings, transition.Finding)
		}
	}
	return findings
}

// outline gives each finding as "SEVERITY DETECTOR KIND/NAME", with its root if it has one, and marks any that is pending.
func outline(findings []model.Finding) []string {
	names := map[string]string{}
	for _, f := range findings {
		names[f.ID] = path.Base(path.Dir(f.Resource)) + "/" + path.Base(f.Resource)
	}
	var outlines []string
	for _, f := range findings {
		line := fmt.Sprint(f.Severity, " ", f.Detector, " ", names[f.ID])
		if f.CausedBy != "" {
			line += " under " + names[f.CausedBy]
		}
		if f.State != model.Firing {
			line += " (pending)"
		}
		outlines = append(outlines, line)
	}
	slices.Sort(outlines)
	return outlines
}
