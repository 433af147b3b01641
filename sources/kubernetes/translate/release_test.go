package translate_test

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func releaseStories() []story {
	installed := append(app("api", inRelease), helmSecret(1, "deployed", longAgo, longAgo))
	upgrade := func(edits ...podEdit) objects {
		return append(update(edits...), deployment("api", 2, 1, inRelease), helmSecret(2, "pending-upgrade", 60, 60))
	}
	restored := objects{
		deployment("api", 1, 1, inRelease), replicaSet("api", 2, 0), gone{pod("api", 2, 0)},
		replicaSet("api", 1, 1, func(rs *appsv1.ReplicaSet) { rs.Annotations["deployment.kubernetes.io/revision"] = "3" }),
	}
	failed := helmSecret(2, "failed", 60, 120)
	rollback := func(second int) objects {
		return append(objects{failed, helmSecret(3, "pending-rollback", second, second), helmSecret(3, "deployed", second, second+1)}, restored...)
	}
	untimed := helmSecret(2, "failed", 60, 120)
	untimed.ManagedFields = nil
	// Helm writes createdAt on a new Secret, and drops it with the next status.
	begun, ended := helmSecret(3, "pending-rollback", 0, 120), helmSecret(3, "deployed", 0, 121)
	begun.CreationTimestamp.Reset()
	ended.CreationTimestamp.Reset()
	begun.Labels["createdAt"] = strconv.FormatInt(at(120).Unix(), 10)
	rolledBack := []string{"silent-rollback helmrelease/store HelmRolledBack soon"}

	stable := objects{node("a", true), argoRollout(`'currentPodHash':'v1','stableRS':'v1'`), argoSet(1, 1), pod("api", 1, 0), service("api")}
	const history = `'history':[{'status':'deployed','chartVersion':'1.0','configDigest':'a'},{'status':'failed','chartVersion':'2.0','configDigest':'a'}],` +
		`'conditions':[{'type':'Ready','status':'False','reason':'RollbackSucceeded'},{'type':'Remediated','status':'True'},` +
		`{'type':'Released','status':'False','reason':'UpgradeFailed','message':'timed out waiting'}],'lastAttemptedConfigDigest':'a',`
	return []story{
		{
			name: "Helm rolls back by itself",
			steps: []objects{installed, append(upgrade(starting),
				warning("Pod", "api-v2-p0", "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 500")), rollback(120)},
			want: rolledBack, says: []string{"revision 2 (api:2)", "revision 1 (api:1)", "statuscode: 500"},
		},
		{
			name: "the workload alerts, and then Helm rolls back", steps: []objects{installed, upgrade(cannotPull), rollback(120)},
			want: append([]string{"silent-rollback deployment/api ImagePullBackOff soon"}, rolledBack...),
		},
		{
			name: "a later outage is no symptom of the rollback", apart: true,
			steps: []objects{installed, upgrade(starting), rollback(120), nil, {
				deployment("api", 1, 1, inRelease, progressing(corev1.ConditionTrue, "NewReplicaSetAvailable", "api-v1")), pod("api", 1, 0, turnedUnready),
			}},
			want: append([]string{"empty-backend-pool service/api NotReady soon"}, rolledBack...),
		},
		{name: "a rollback seen only in a listing", steps: []objects{slices.Concat(installed, restored, objects{failed, helmSecret(3, "deployed", 121, 125)})}, want: rolledBack},
		{name: "a listing with no managed fields", steps: []objects{slices.Concat(installed, restored, objects{untimed, helmSecret(3, "deployed", 121, 125)})}, want: rolledBack},
		{name: "a rollback dated only by a label", steps: []objects{installed, {failed, begun, ended}}, want: rolledBack},
		{name: "a rollback by hand, in a listing", steps: []objects{slices.Concat(installed, restored, objects{failed, helmSecret(3, "deployed", 400, 405)})}},
		{
			name:  "a rollback by hand of a good release",
			steps: []objects{installed, {helmSecret(2, "deployed", 60, 60)}, {helmSecret(3, "pending-rollback", 61, 61)}, {helmSecret(3, "deployed", 61, 62)}},
		},
		{
			name:  "a second upgrade straight after the failure",
			steps: []objects{slices.Concat(installed, upgrade(), objects{gone{pod("api", 1, 0)}, failed, helmSecret(3, "deployed", 125, 130)})},
		},
		{
			name: "a pending release leaves the fault to its workload", steps: []objects{installed, upgrade(cannotPull)},
			want: []string{"silent-rollback deployment/api ImagePullBackOff soon"},
		},
		{name: "a hook fails before any change", steps: []objects{installed, {failed}}, want: []string{"silent-rollback helmrelease/store HelmReleaseFailed soon"}},
		{name: "a hook hangs", steps: []objects{installed, {helmSecret(2, "pending-upgrade", 60, 60)}}, want: []string{"silent-rollback helmrelease/store HelmReleasePending late"}},
		{name: "Helm gave up on what then worked", steps: []objects{slices.Concat(installed, upgrade(), objects{gone{pod("api", 1, 0)}, failed})}},

		{
			name:  "an Argo rollout is aborted",
			steps: []objects{stable, {argoSet(2, 0), argoRollout(`'currentPodHash':'v2','stableRS':'v1','abort':true,'message':'metric errors failed'`)}},
			want:  []string{"silent-rollback rollout/api RolloutAborted soon"}, says: []string{"api:1", "api:2", "metric errors failed"},
		},
		{name: "a promoted rollout marked aborted", steps: []objects{stable, {argoRollout(`'currentPodHash':'v1','stableRS':'v1','abort':true,'phase':'Degraded'`)}}},
		{
			name:  "a canary under analysis, and its Service",
			steps: []objects{stable, {argoSet(2, 1), pod("api", 2, 0), argoRollout(`'currentPodHash':'v2','stableRS':'v1'`), service("canary", selecting("app", "api", "rollouts-pod-template-hash", "v3"))}},
		},
		{
			name:  "a paused canary",
			steps: []objects{stable, {argoSet(2, 1), argoRollout(`'currentPodHash':'v2','stableRS':'v1','pauseConditions':[{'reason':'CanaryPauseStep'}]`)}},
		},
		{
			name:  "a canary that crashes",
			steps: []objects{stable, {argoSet(2, 1), pod("api", 2, 0, crashed(3, 1, "Error")), argoRollout(`'currentPodHash':'v2','stableRS':'v1'`)}},
			want:  []string{"silent-rollback rollout/api CrashLoopBackOff soon"},
		},

		{
			name:  "Flux rolls back",
			steps: []objects{installed, append(rollback(120), fluxRelease("", history+`'lastAttemptedRevision':'2.0'`))},
			want:  []string{"silent-rollback helmrelease/store UpgradeFailed soon"}, says: []string{"chart 1.0", "chart 2.0", "timed out waiting"},
		},
		{name: "Flux stays not Ready after a revert", steps: []objects{{fluxRelease("", history+`'lastAttemptedRevision':'1.0'`)}}},
		{name: "Flux is suspended", steps: []objects{{fluxRelease(`'suspend':true,`, history+`'lastAttemptedRevision':'2.0'`)}}},
	}
}
