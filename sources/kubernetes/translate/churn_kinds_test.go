package translate_test

import (
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// otherKinds are the healthy doings of all but the three plain workloads.
func (c *churn) otherKinds() []func() {
	return []func(){c.runJob, c.runOnSchedule, c.upgradeWithHook, c.useClaim, c.autoscale, c.rollOperated, c.reconcile, c.publish}
}

// work takes a Job to success. A pod or two may fail first, and each may run for an hour.
func (c *churn) work(j *batchv1.Job) {
	c.then(0, j)
	var made objects
	for attempts := c.random.IntN(3); attempts >= 0; attempts-- {
		placed, created := on(c.nodes[0]), born(c.now)
		build := func(edits ...podEdit) *corev1.Pod {
			return jobPod(j.Name, attempts, append([]podEdit{placed, created}, edits...)...)
		}
		c.boot(build)
		c.then(3600, build(exited(int32(attempts))))
		made = append(made, gone{build()})
	}
	c.then(1, with(j.DeepCopy(), completed(c.now)))
	c.then(5, append(made, gone{j})...)
}

func (c *churn) runJob() { c.work(job(fmt.Sprint("load-", c.now), c.now)) }

func (c *churn) runOnSchedule() {
	due := c.now
	c.then(0, cronJob(due, due-60, active))
	c.work(cronRun(due))
	c.then(1, cronJob(due, c.now))
}

func (c *churn) upgradeWithHook() {
	c.serial++
	revision, began := c.serial+1, c.now
	c.then(0, helmSecret(revision, "pending-upgrade", began, began))
	for range 1 + c.random.IntN(2) {
		c.work(job("migrate", c.now, hook))
	}
	c.then(30, helmSecret(revision, "deployed", began, c.now))
}

func (c *churn) useClaim() {
	name := fmt.Sprint("data-", c.now)
	c.then(0, claim(name))
	c.then(3600, jobPod(name, 0, awaiting(name)), claim(name, provisioning))
	c.then(200, warning("PersistentVolumeClaim", name, "ProvisioningFailed", "try again"))
	c.then(200, claim(name, bound("2Gi")), gone{jobPod(name, 0)})
	c.then(600, claim(name, bound("1Gi", corev1.PersistentVolumeClaimResizing)))
	c.then(1800, claim(name, bound("1Gi", corev1.PersistentVolumeClaimFileSystemResizePending)))
}

func (c *churn) autoscale() {
	c.then(0, blind("api", "did not receive metrics for targeted pods (pods might be unready)"))
	c.then(300, scaling("api"))
	c.scale()
}

func (c *churn) rollOperated() {
	for i := range 3 {
		created := born(c.now)
		build := func(edits ...podEdit) *corev1.Pod {
			return pod("broker", 1, i, append([]podEdit{ofOperator, created, on(c.nodes[0])}, edits...)...)
		}
		c.stop(build())
		c.boot(build)
	}
}

// reconcile has a controller take up a new spec, and finish with it in a few minutes.
func (c *churn) reconcile() {
	c.serial++
	kinds := []struct{ apiVersion, kind, spec, working, done string }{
		{
			"example.com/v1", "Widget", "",
			`'conditions':[{'type':'Ready','status':'False','reason':'Updating'},{'type':'Degraded','status':'False'}]`,
			`'conditions':[{'type':'Ready','status':'True'},{'type':'Degraded','status':'False'},{'type':'Progressing','status':'False'}]`,
		},
		{
			"keda.sh/v1alpha1", "ScaledObject", "",
			`'conditions':[{'type':'Ready','status':'Unknown'},{'type':'Active','status':'Unknown'}]`,
			`'conditions':[{'type':'Ready','status':'True'},{'type':'Active','status':'False'},{'type':'Fallback','status':'False'}]`,
		},
		{
			"cert-manager.io/v1", "Certificate", `'secretName':'tls'`,
			`'conditions':[{'type':'Ready','status':'True'},{'type':'Issuing','status':'True','reason':'Renewing'}]`,
			`'conditions':[{'type':'Ready','status':'True'}]`,
		},
		{
			"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "",
			`'conditions':[{'type':'Ready','status':'Unknown','reason':'Progressing'},{'type':'Reconciling','status':'True'}]`,
			`'conditions':[{'type':'Ready','status':'True','reason':'ReconciliationSucceeded'}]`,
		},
		{
			"argoproj.io/v1alpha1", "Application", `'syncPolicy':{'automated':{}}`,
			`'sync':{'status':'OutOfSync'},'health':{'status':'Progressing'},'operationState':{'phase':'Running'}`,
			`'sync':{'status':'Synced'},'health':{'status':'Healthy'},'operationState':{'phase':'Succeeded'}`,
		},
		{
			"gateway.networking.k8s.io/v1", "HTTPRoute", `'parentRefs':[{'name':'edge'}],'rules':[{'backendRefs':[{'name':'db','port':80}]}]`,
			`'parents':[{'parentRef':{'name':'edge'},'conditions':[{'type':'Accepted','status':'True'},{'type':'ResolvedRefs','status':'Unknown'}]}]`,
			`'parents':[{'parentRef':{'name':'edge'},'conditions':[{'type':'Accepted','status':'True'},{'type':'ResolvedRefs','status':'True'}]}]`,
		},
	}
	k := kinds[c.random.IntN(len(kinds))]
	object := func(status string) runtime.Object {
		return custom(k.apiVersion, k.kind, "shop", fmt.Sprintf(`{'spec':{%s},'status':{%s}}`, k.spec, status))
	}
	c.then(0, object(k.working))
	c.then(420, object(k.done))
}
