package snapshot_test

import (
	"fmt"
	"testing"

	"github.com/watcherd/watcherd/internal/snapshot"
)

// A cluster with no nodes may yet get some, so by itself it is pending.
func TestARootFiresWithItsSymptom(t *testing.T) {
	const objects = `
kind: Deployment
metadata: {name: api, namespace: shop, uid: d, annotations: {deployment.kubernetes.io/revision: "1"}}
spec: {replicas: 1}
status:
  replicas: 1
  updatedReplicas: 1
  conditions: [{type: Progressing, %s}]
---
kind: ReplicaSet
metadata:
  name: api-1
  namespace: shop
  uid: r
  annotations: {deployment.kubernetes.io/revision: "1"}
  ownerReferences: [{kind: Deployment, name: api, uid: d, controller: true}]
spec: {replicas: 1}
status: {replicas: 1}
---
kind: Pod
metadata: {name: api-1-a, namespace: shop, ownerReferences: [{kind: ReplicaSet, name: api-1, uid: r, controller: true}]}
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes available to schedule pods}]
`
	for progress, want := range map[string]string{
		`status: "True", reason: ReplicaSetUpdated`:         "<pending failed-rollout api; pending missing-nodes cluster",
		`status: "False", reason: ProgressDeadlineExceeded`: "<firing failed-rollout api; firing missing-nodes cluster",
	} {
		v, err := judge(snapshot.Options{}, fmt.Sprintf(objects, progress))
		if got := brief(v, err); got != want {
			t.Errorf("%s: %s, want %s", progress, got, want)
		} else if root, symptom := v.Findings[0], v.Findings[1]; symptom.CausedBy != root.ID || symptom.Incident != root.Incident {
			t.Errorf("%s: the root is %+v, and its symptom %+v", progress, root, symptom)
		}
	}
}
