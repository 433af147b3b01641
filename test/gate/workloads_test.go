//go:build unix

package gate_test

import (
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// check judges the namespace until the output has the text, since controllers take their time.
func (c cluster) check(text string) *process {
	c.t.Helper()
	p := &process{t: c.t}
	p.awaitsThat(text, func() bool {
		p = c.start("check -o json -n " + c.namespace)
		_ = p.cmd.Wait() // the findings tell more than the status
		return strings.Contains(p.output(), text)
	})
	c.t.Log(p.output())
	return p
}

func (c cluster) apply(manifest string) string {
	return "kubectl -n " + c.namespace + " apply -f " + c.write("objects.yaml", "---\n"+manifest)
}

func jobSpec(tag string) string {
	return fmt.Sprintf(`{backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: task, image: "task:%s"}]}}}`, tag)
}

func jobs(c cluster) {
	run := func(name, tag string) string { return c.apply(job(name, tag)) }
	c.start(brief+"-o json -- "+run("load-1", "fail")).exits(1, "exits with code 1").finds("firing failed-resource load-1 BackoffLimitExceeded")
	c.start(brief+"-n jobs -- "+run("load-2", "done")).exits(0, "Job jobs/load-1: a later run has outdone it", "verified  Job jobs/load-2")
	// The gate waits for a Job that the command made, and for no other.
	c.start("verify --only-named --timeout 5s -o json -- " + run("index", "endless")).exits(3).finds("pending failed-resource index StillRunning")
	c.start(brief+"-n jobs -- "+run("seed", "done")).exits(0, "skipped   Job jobs/index")
}

func cronJob(c cluster) {
	run := func(name, tag string) {
		c.must(c.apply(fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: backup},
  spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: %s}}}`, jobSpec(tag))))
		c.must("kubectl -n cron create job --from=cronjob/backup " + name)
	}
	run("first", "fail")
	c.check("its Job first").finds("firing failed-resource backup BackoffLimitExceeded")
	run("second", "done")
	c.must("kubectl -n cron wait --for=condition=Complete job/second")
	// A run that is under way holds nothing up.
	run("third", "endless")
	c.check("skipped   CronJob cron/backup: its Job third").finds()
}

func claims(c cluster) {
	const spec = "spec: {storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	c.must(c.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: absent},
  provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unused}, ` + spec + `}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, ` + spec + `}]
`))
	c.check("provisioner disk.example.com").finds("pending failed-resource data-db-0 ClaimNotBound", "pending failed-rollout db ClaimNotBound")
}

func autoscaler(c cluster) {
	c.must(c.apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: renamed}}}`))
	c.must("kubectl -n scaler wait --for=condition=AbleToScale=False --timeout=90s hpa/web")
	c.check("renamed").finds("pending failed-resource web FailedGetScale")
}

func failedHook(c cluster) {
	c.must(c.helm("--wait"))
	c.start(brief+"-- "+c.helm("--set hook=pre-upgrade,hookTag=fail")).exits(1, "Job hook/migrate")
	p := c.check("its Job migrate failed")
	p.finds("firing failed-resource migrate BackoffLimitExceeded", "firing silent-rollback api HelmReleaseFailed")
	if found := lines[model.Finding](p); len(found) == 2 && found[0].Incident != found[1].Incident {
		c.t.Error("the hook and its release are two alerts")
	}
}

func killedHelm(c cluster) {
	c.must(c.helm("--wait"))
	words := strings.Fields(c.helm("--wait --set tag=1.1,hook=post-upgrade"))
	helm := c.spawn(words[0], words[1:]...)
	c.must("kubectl -n killed wait --for=create --timeout=90s job/migrate")
	if err := helm.cmd.Process.Kill(); err != nil {
		c.t.Fatal(err)
	}
	helm.exits(-1)
	c.check("waiting for its hooks").finds()

	c.must("kubectl -n killed delete job migrate")
	p := c.check("HelmReleasePending")
	p.finds("pending failed-resource api HelmReleasePending")
	c.spawn(words[0], words[1:]...).exits(1, "another operation")
	c.must("sh -c", lines[model.Finding](p)[0].Fix)
	c.start("check -n killed").exits(0)
	c.must(c.helm("--set tag=1.2"))
}
