package translate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/watcherd/watcherd/model"
)

const (
	kindClaim = "PersistentVolumeClaim"
	// indexClaimants holds the pods that name a claim and have no node yet.
	indexClaimants = "claimants"

	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	provisionerAnnotation  = "volume.kubernetes.io/storage-provisioner"

	reasonProvisioningFailed = "ProvisioningFailed"
	reasonResizeFailed       = "VolumeResizeFailed"
)

type claim struct {
	meta
	uid, class, provisioner string
	phase                   corev1.PersistentVolumeClaimPhase
	// asked is set once a volume has been asked for. Under WaitForFirstConsumer that is when its pod has been given a node.
	asked bool
	// growing is set while the volume is smaller than requested, and does not just wait for a pod.
	growing bool
	// resizeError is the status's reason for a resize that fails, and infeasible is set if it will not be retried.
	resizeError string
	infeasible  bool
}

func claimKind() *Kind {
	return &Kind{
		Name: kindClaim, APIVersion: "v1", Resource: "persistentvolumeclaims", Protobuf: corev1.AddToScheme,
		fields: slices.Concat(conditionFields(), under("metadata.annotations", selectedNodeAnnotation, provisionerAnnotation),
			under("spec", "storageClassName", "resources.requests.storage"),
			under("status", "phase", "capacity.storage", "allocatedResourceStatuses.storage")),
		reader: readerOf[corev1.PersistentVolumeClaim]{record: readClaim},
		judge:  judgeClaim,
	}
}

func readClaim(c *corev1.PersistentVolumeClaim) record {
	r := &claim{
		meta: readMeta(&c.ObjectMeta), uid: string(c.UID), phase: c.Status.Phase,
		class: shared(ptr.Deref(c.Spec.StorageClassName, "")), provisioner: shared(c.Annotations[provisionerAnnotation]),
	}
	r.asked = r.provisioner != "" || c.Annotations[selectedNodeAnnotation] != ""
	size := c.Status.Capacity.Storage()
	if r.growing = !size.IsZero() && size.Cmp(*c.Spec.Resources.Requests.Storage()) < 0; !r.growing {
		return r
	}
	switch status := c.Status.AllocatedResourceStatuses[corev1.ResourceStorage]; status {
	case corev1.PersistentVolumeClaimControllerResizeInfeasible, corev1.PersistentVolumeClaimNodeResizeInfeasible:
		r.infeasible, r.resizeError = true, string(status)
	}
	for _, condition := range c.Status.Conditions {
		switch t := condition.Type; {
		case condition.Status != corev1.ConditionTrue:
		case t == corev1.PersistentVolumeClaimControllerResizeError, t == corev1.PersistentVolumeClaimNodeResizeError:
			r.resizeError = cmp.Or(stableText(condition.Message), string(t))
		case t == corev1.PersistentVolumeClaimFileSystemResizePending:
			r.growing = false
		}
	}
	return r
}

func (*claim) topics(ref) []topic { return nil }

func claimsOf(p *corev1.Pod) []string {
	var names []string
	for _, volume := range p.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, p.Name+"-"+volume.Name)
		}
	}
	return names
}

func judgeClaim(v *view, at ref) *model.Resource {
	c, ok := get[*claim](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, c.meta)
	var problem *model.Problem
	switch c.phase {
	case corev1.ClaimBound:
		problem = v.explainResize(at, c)
	case corev1.ClaimLost:
		problem = &model.Problem{Class: model.Definite, Code: "ClaimLost", Message: "the volume that it was bound to is gone"}
	default:
		waiter, waits := v.waiterFor(at)
		if !waits {
			r.Deliberate = cmp.Or(r.Deliberate, "no pod waits for it")
			break
		}
		problem = v.explainUnbound(at, c)
		// A workload may wait for several claims. The one that its own finding names stands for all.
		causes := v.diagnose(v.podsOf(waiter.is.owner())).causes
		if len(causes) == 0 || causes[0].kind != kindClaim {
			causes = v.awaitedClaims(waiter)
		}
		if causes[0] != at {
			r.DependsOn = v.ids(causes[:1])
		}
	}
	r.Condition = conditionFrom(problem)
	return r
}

// conditionFrom is the facet of something that works unless it has a problem. A slow one is no error.
func conditionFrom(problem *model.Problem) *model.Condition {
	switch {
	case problem == nil:
		return &model.Condition{}
	case problem.Class == model.Slow:
		return &model.Condition{State: model.ConditionInProgress, Problem: problem}
	}
	return &model.Condition{State: model.ConditionFailing, Problem: problem}
}

// waiterFor returns the oldest pod that has no node because of the claim.
func (v *view) waiterFor(at ref) (found[*pod], bool) {
	claimants := summarize(v, topic{indexClaimants, at}, cohorts[ungrouped]{})
	for _, p := range slices.SortedFunc(maps.Values(claimants), compareByEvidence) {
		if slices.Contains(v.awaitedClaims(p.found), at) {
			return p.found, true
		}
	}
	return found[*pod]{}, false
}

// awaitedClaims returns the claims that keep a pod from a node, those that report an error first. One
// that binds on first use is not among them while the pod has no node for some other reason.
func (v *view) awaitedClaims(p found[*pod]) []ref {
	if v.withheld(kindClaim) {
		return nil
	}
	var failed, asked, others []ref
	for _, name := range p.is.more().claims {
		at := ref{kindClaim, p.namespace, name}
		switch c, ok := get[*claim](v, at); {
		case !ok || c.phase == corev1.ClaimBound:
		case v.latestEvent(at, c.uid, hasReason(reasonProvisioningFailed)) != nil:
			failed = append(failed, at)
		case c.asked:
			asked = append(asked, at)
		default:
			others = append(others, at)
		}
	}
	if len(failed)+len(asked) == 0 && p.is.obstacle == unusableClaim {
		return others
	}
	return append(failed, asked...)
}

var missingClass = regexp.MustCompile(`storageclass\S* "([^"]+)" not found`)

func (v *view) explainUnbound(at ref, c *claim) *model.Problem {
	problem := &model.Problem{Code: "ClaimNotBound", Fix: v.describe(at)}
	var why string
	switch e := v.latestEvent(at, c.uid, hasReason(reasonProvisioningFailed)); {
	case e != nil:
		problem.Code, why = e.reason, e.message
		if class := missingClass.FindStringSubmatch(e.message); class != nil {
			problem.Failing, problem.Fix = model.Evidence{Kind: "storage class", Name: class[1]}, v.kubectl("", "get", "storageclass")
		}
	case c.phase == corev1.ClaimLost:
		why = "its volume is gone"
	case c.provisioner != "":
		why = fmt.Sprintf("the provisioner %s of storage class %s has made no volume, and may not be running", c.provisioner, c.class)
	case c.class != "":
		why = "no volume of storage class " + c.class + " has been found or made"
	default:
		why = "it has no storage class, and no volume matches it"
	}
	problem.Message = fmt.Sprintf("a pod waits for claim %s, which is not bound: %s", at.name, why)
	return problem
}

func (v *view) explainResize(at ref, c *claim) *model.Problem {
	why := c.resizeError
	if why == "" && c.growing {
		e := v.latestEvent(at, c.uid, hasReason(reasonResizeFailed))
		if e == nil {
			return &model.Problem{Class: model.Slow, Code: "Resizing", Message: "its volume has not grown to the size requested"}
		}
		why = e.message
	}
	if why == "" {
		return nil
	}
	problem := &model.Problem{Code: reasonResizeFailed, Message: withDetail("its volume cannot be resized", why)}
	if c.infeasible {
		problem.Class = model.Definite
	}
	return problem
}
