package translate_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTwoFaultsAreOneAlertOnlyOnEvidence(t *testing.T) {
	rollout := func(edits ...podEdit) func(string) objects {
		return func(app string) objects {
			return objects{deployment(app, 2, 1), replicaSet(app, 2, 1), pod(app, 2, 0, edits...)}
		}
	}
	refusedBy := func(message string) func(string) objects {
		return func(app string) objects {
			return objects{deployment(app, 2, 1), replicaSet(app, 2, 1, refused(message))}
		}
	}
	noSandbox := func(message string) func(string) objects {
		return func(app string) objects {
			event := warning("Pod", pod(app, 2, 0).Name, "FailedCreatePodSandBox", message)
			event.Name = app
			return append(rollout(waiting("ContainerCreating", ""))(app), event)
		}
	}
	crash := crashed(5, 1, "Error")
	for _, c := range []struct {
		name   string
		breaks func(app string) objects
		// shared is empty where the faults must stay apart.
		shared string
	}{
		{"two crash loops on one healthy node", rollout(crash), ""},
		{"two missing tags in one healthy registry", rollout(waiting("ErrImagePull", "manifest unknown")), ""},
		{"two pods that no node can take", rollout(unschedulable("Insufficient cpu")), ""},
		{"two sandboxes that fail for no shared reason", noSandbox("runc create failed"), ""},
		{"one crashing image", rollout(crash, func(p *corev1.Pod) { p.Spec.Containers[0].Image = "shared:2" }), "image shared:2"},
		{"a refusing registry", rollout(waiting("ErrImagePull", "401 Unauthorized")), "registry registry.example.com"},
		{"a full subnet", noSandbox("Failed to allocate address: No available addresses"), "subnet of the pods"},
		{"a missing Secret", rollout(waiting("CreateContainerConfigError", `secret "db" not found`)), "secret shop/db"},
		{"a quota", refusedBy("exceeded quota: compute, requested: cpu=2"), "quota shop/compute"},
		{"a webhook outside the cluster", refusedBy(`failed calling webhook "policy.example.com": timeout`), "webhook policy.example.com"},
		{"a node that is down", func(app string) objects {
			return objects{node("b", false), pod(app, 1, 0, on("b"), turnedUnready)}
		}, "node b"},
		{"a release", func(app string) objects {
			return append(rollout(crash)(app), deployment(app, 2, 1, inRelease))
		}, "release shop/store"},
		{"an ingress class", func(app string) objects { return objects{ingress(app, app, false)} }, "ingress class edge"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWatcher(t)
			w.see(0, slices.Concat(app("api"), app("cart"), objects{ingress("works", "api", true)})...)
			w.see(60, c.breaks("api")...)
			w.see(95, c.breaks("cart")...)
			var incidents []string
			for _, f := range w.findingsBy(3600) {
				if f.CausedBy != "" {
					continue
				}
				if incidents = append(incidents, f.Incident); f.Shared.String() != c.shared && f.Shared.Name+c.shared != "" {
					t.Errorf("%s shares %q", f.Resource, f.Shared)
				}
			}
			if len(incidents) != 2 || (incidents[0] == incidents[1]) != (c.shared != "") {
				t.Errorf("the roots are in incidents %q", incidents)
			}
		})
	}
}
