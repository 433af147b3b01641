package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/watcherd/watcherd/model"
)

// emptyService works out why a Service has no usable member on a port. The
// EndpointSlice looks the same whatever the reason, so pods and workloads must tell.
type emptyService struct {
	*view
	at       ref
	service  *service
	port     servicePort
	use      usage
	resource *model.Resource

	pods    pods
	backers []backer
}

// backer is a workload behind a Service.
type backer struct {
	ref
	spec *workloadSpec
	assessment
}

func (e *emptyService) explain() {
	e.pods = e.selectPods(e.at.namespace, podSelection{selector: e.service.selector})
	e.findBackers()
	for _, b := range e.backers {
		e.doubt(e.resource, b.kind)
	}
	pool := e.resource.Pool
	pool.Refill = e.kubectl(e.at.namespace, "get", "pods", "--show-labels")
	e.pods = e.withoutJobs(e.pods)
	active := e.pods.where((*pod).active)
	if e.service.ownedByOperator && len(e.use.names)+len(e.backers)+len(active) == 0 {
		pool.Demand = model.OnceFilled
	}
	if len(e.backers) > 0 && e.use.strongest.need != needAlways &&
		!slices.ContainsFunc(e.backers, func(b backer) bool { return !b.spec.ignored }) {
		e.resource.Ignored = true
	}

	switch {
	case len(e.backers) == 0 && e.belongsToJob() && (len(active) > 0 || !e.missesItsNamesake()):
		e.markDeliberate("its pods run to completion", nil)
	case len(active) == 0 && len(e.backers) > 0 && !slices.ContainsFunc(e.backers, func(b backer) bool { return b.idle == noIntent }):
		e.explainIdle(e.backers[0])
	case e.withheld(kindPod):
		e.resource.Unknown = cannotRead(kindPod)
	case len(active) == 0 && len(e.backers) == 0:
		e.explainNoMatch()
	case e.portIsMissing(active):
		e.explainPort(active)
	default:
		e.explainUnready(e.withoutStuck(active))
	}
}

// withoutJobs leaves out a chart's Jobs, which often carry its workload's labels and are not meant to serve.
func (e *emptyService) withoutJobs(ps pods) pods {
	return ps.where(func(p *pod) bool { return len(e.backers) == 0 || !p.ofJob() })
}

// withoutStuck leaves out the pods that had long been failing to start when the
// others stopped being ready. Such pods are neither replacements nor the cause.
func (e *emptyService) withoutStuck(active pods) pods {
	const longestStartSeconds = 10 * 60
	var lost instant
	for _, p := range active.where(func(p *pod) bool { return p.wasReady }) {
		lost = max(lost, p.lastUnready)
	}
	divide := lost - longestStartSeconds
	stuck := func(p *pod) bool { return p.starting() && p.created != 0 && p.created < divide }
	if slices.ContainsFunc(active, func(c cohort) bool { return stuck(c.is) != stuck(c.newest.is) }) {
		active = e.withoutJobs(e.selectPods(e.at.namespace, podSelection{e.service.selector, divide}))
	}
	return active.where(func(p *pod) bool { return p.active() && !stuck(p) })
}

// templateSelection finds the workloads whose template a selector selects.
type templateSelection struct {
	distinct
	selector labelSet
}

func (s templateSelection) Classify(_ *view, w found[workload]) (found[workload], struct{}, bool) {
	return w, struct{}{}, s.selector.selects(w.is.common().template.labels)
}

func (v *view) selectWorkloads(namespace string, selector labelSet) map[found[workload]]struct{} {
	return askSummary(v, v.labelTopic(indexTemplateLabels, namespace, selector), templateSelection{selector: selector})
}

// findBackers finds the workloads whose template the Service selects, and the owners of its pods.
func (e *emptyService) findBackers() {
	selector := e.service.templateSelector()
	workloads := map[ref]workload{}
	if selector != "" && e.service.selector.value(templateHashLabel) == "" {
		for w := range e.selectWorkloads(e.at.namespace, selector) {
			workloads[w.ref] = w.is
		}
	}
	if name := e.service.selector.value(appsv1.StatefulSetPodNameLabel); strings.Contains(name, "-") {
		at := ref{kindStatefulSet, e.at.namespace, name[:strings.LastIndex(name, "-")]}
		clear(workloads)
		if w, ok := get[workload](e.view, at); ok && selector.selects(w.common().template.labels) {
			workloads[at] = w
		}
	}
	for _, p := range e.pods.where((*pod).active) {
		at := e.controllerOf(p.is)
		if w, ok := get[workload](e.view, at); ok {
			workloads[at] = w
		}
	}
	for at, w := range workloads {
		b := backer{at, w.common(), w.assess(e.view, at)}
		b.idle = cmp.Or(b.idle, e.unusedPartOf(w))
		e.backers = append(e.backers, b)
	}
	slices.SortFunc(e.backers, func(a, b backer) int { return compareRefs(a.ref, b.ref) })
}

// unusedPartOf says why a workload is meant to have none of the pods that the Service selects.
func (e *emptyService) unusedPartOf(w workload) intent {
	if w.common().deleting {
		return beingDeleted
	}
	selector := e.service.selector
	switch w := w.(type) {
	case *statefulSet:
		replica := cmp.Or(selector.value(appsv1.StatefulSetPodNameLabel), selector.value(appsv1.PodIndexLabel))
		if replica != "" && w.position(replica) >= w.replicas {
			return scaledBelowSelected
		}
	case *argoRollout:
		if hash := selector.value(argoHashLabel); hash != "" && w.stable != "" && hash != w.stable {
			return betweenReleases
		}
	}
	return noIntent
}

func (e *emptyService) belongsToJob() bool {
	if len(e.pods) > 0 {
		// A ReplicaSet's pods also end, when they are evicted.
		return e.pods.size() == e.pods.count(func(p *pod) bool {
			return p.ofJob() || p.finished && !p.deleting && p.owner().kind != kindReplicaSet
		})
	}
	for key := range e.service.selector.all() {
		if strings.HasSuffix(key, "job-name") || strings.HasSuffix(key, "/jobset-name") || key == batchv1.ControllerUidLabel {
			return true
		}
	}
	return e.service.ownedByJob
}

// markDeliberate marks the emptiness as deliberate, unless a fail-closed webhook needs the Service.
func (e *emptyService) markDeliberate(why string, b *backer) {
	r := e.resource
	if e.use.strongest.need != needAlways {
		r.Pool.Demand = model.Unused
		if r.Endpoint == nil || r.Endpoint.Usable {
			r.Deliberate = cmp.Or(r.Deliberate, why)
		}
		return
	}
	e.doubt(r, e.use.owner.kind)
	r.Pool.Problem = &model.Problem{
		Class: model.Definite, Code: "WebhookWithoutBackend",
		Message: fmt.Sprintf("%s, yet %s fails closed without it", why, e.use.strongest.name),
		Fix:     e.describe(e.use.owner),
	}
	if b != nil && b.idle == scaledToZero {
		r.Pool.Problem.Fix = e.kubectl(b.namespace, "scale", strings.ToLower(b.kind), b.name, "--replicas=1")
	}
}

func (e *emptyService) explainIdle(b backer) {
	if b.idle != noNodeToRunOn {
		e.markDeliberate(fmt.Sprintf("%s %s is %s", b.kind, b.name, b.idle), &b)
		return
	}
	// A DaemonSet for nodes of a sort that the cluster lacks is ordinary; a cluster with no nodes is not.
	why := fmt.Sprintf("DaemonSet %s has no node to run on", b.name)
	if e.use.strongest.need == needOptional && (e.withheld(kindNode) || ask(e.view, anyNodeReady{}) || !e.hasPodsToRun()) {
		e.markDeliberate(why, &b)
		return
	}
	e.resource.Pool.Starting = true
	e.resource.Pool.Problem = &model.Problem{Code: "NoNodes", Message: why, Fix: e.describe(b.ref)}
	e.resource.DependsOn = e.ids([]ref{b.ref, clusterRef()})
}

func (e *emptyService) explainNoMatch() {
	pool := e.resource.Pool
	pool.Problem = &model.Problem{
		Code:    "NoMatchingPods",
		Message: fmt.Sprintf("no pod or workload has the labels %s", e.service.selector),
		Fix:     pool.Refill,
	}
	// An operator replaces the pods that it owns, though no workload says so.
	pool.Starting = e.pods.count(func(p *pod) bool {
		return p.deleting && !slices.Contains([]string{"", kindReplicaSet, kindStatefulSet, kindDaemonSet}, p.owner().kind)
	}) > 0
	pool.WasUsable = e.use.diverted
	if e.use.strongest.need == needAlways {
		pool.Problem.Message += fmt.Sprintf(", and %s fails closed; restore its workload, or remove %s %s",
			e.use.strongest.name, e.use.owner.kind, e.use.owner.name)
		if !pool.Starting {
			// The rollouts that it blocks wait for this verdict.
			pool.Problem.Class = model.Definite
		}
	}

	miss := e.nearestMiss()
	pool.Unclaimed = !e.routed() && (miss == nil || !miss.isSuccessor(e.at))
	if miss != nil {
		e.doubt(e.resource, miss.kind)
		if miss.idle != noIntent && !miss.hasKey {
			// The label may be one that pods get only once they run.
			e.markDeliberate(fmt.Sprintf("%s %s is %s", miss.kind, miss.name, miss.idle), nil)
			return
		}
		pool.Problem = miss.problem(e)
		e.resource.LastWrite = later(e.service.write, miss.write).attribution()
		if miss.conclusive && pool.Demand == model.Needed {
			if miss.running {
				pool.Problem.Class = model.Definite
			}
			return
		}
		pool.Starting = pool.Starting || ask(e.view, isStarting(miss.ref))
	}
	if pool.Demand == model.Needed && !e.routed() {
		pool.Demand = model.Unclear
	}
	if !e.routed() && miss != nil && e.hasNoReplica(miss) {
		pool.Demand = model.Spare
		if e.service.ownedByOperator {
			pool.Demand = model.Unused
		}
	}
	e.doubt(e.resource, e.use.owner.kind)
	if e.use.strongest.need != needAlways {
		for _, kind := range []string{kindDeployment, kindStatefulSet, kindDaemonSet} {
			e.doubt(e.resource, kind)
		}
	}
}

func (e *emptyService) routed() bool { return len(e.use.names) > 0 || e.service.exposed }

// hasNoReplica reports whether the Service is for a database's replicas, and the primary is its only pod.
func (e *emptyService) hasNoReplica(miss *nearMiss) bool {
	roles := []string{"replica", "replicas", "slave", "standby", "secondary", "follower", "reader"}
	rest := e.service.selector.without(miss.key)
	if !miss.hasSibling || rest == "" || !slices.Contains(roles, strings.ToLower(e.service.selector.value(miss.key))) {
		return false
	}
	return e.selectPods(e.at.namespace, podSelection{selector: rest}).count((*pod).active) == 1
}

// portIsMissing reports whether no pod has the named port, and none with it is on the way.
func (e *emptyService) portIsMissing(active pods) bool {
	return len(active) > 0 &&
		active.count(func(p *pod) bool { return e.port.servedBy(p.family.Value().template) }) == 0 &&
		active.count(func(p *pod) bool { return p.stage >= stageRunning || p.ready }) > 0 &&
		!slices.ContainsFunc(e.backers, func(b backer) bool { return b.idle == noIntent && e.port.servedBy(b.spec.template) })
}

func (e *emptyService) explainPort(active pods) {
	var declared []string
	for _, p := range active {
		declared = append(declared, strings.Fields(p.is.family.Value().ports)...)
	}
	slices.Sort(declared)
	declared = slices.Compact(declared)
	problem := &model.Problem{
		Class: model.Definite, Code: "PortNameMismatch",
		Message: fmt.Sprintf("port %s targets the container port named %s, but its pods name %s",
			e.port, e.port.target, cmp.Or(strings.Join(declared, ", "), "no port")),
		Fix: e.edit(e.at),
	}
	spare := slices.DeleteFunc(declared, func(name string) bool {
		return slices.ContainsFunc(e.service.ports, func(p servicePort) bool { return p.target == name })
	})
	if len(spare) == 1 {
		patch := fmt.Sprintf(`[{"op":"replace","path":"/spec/ports/%d/targetPort","value":%q}]`,
			slices.Index(e.service.ports, e.port), spare[0])
		problem.Fix = e.kubectl(e.at.namespace, "patch", "service", e.at.name, "--type=json", "-p", patch)
	}
	e.resource.Pool.Problem = problem
	if e.service.ownedByOperator && len(e.use.names) == 0 {
		e.resource.Pool.Demand = model.OnceFilled
	}
	e.attributeToBackers()
}

func (e *emptyService) attributeToBackers() {
	last := e.service.write
	for _, b := range e.backers {
		last = later(last, b.spec.write)
	}
	e.resource.LastWrite = last.attribution()
}

func (e *emptyService) explainUnready(active pods) {
	pool := e.resource.Pool
	pool.WasUsable = active.count(func(p *pod) bool { return p.wasReady }) > 0
	// A ready pod is about to be listed, or replaced by one with the port.
	pool.Starting = active.count(func(p *pod) bool { return !p.wasReady || e.onLeavingNode(p) }) > 0
	pool.Progress.Step = active.step(0)
	if fresh := active.where((*pod).starting); len(fresh) > 0 {
		pool.Blocked = !slices.ContainsFunc(fresh, func(c cohort) bool { return !c.lacksConfig })
	}

	d := e.diagnose(append(e.pods.where((*pod).terminating), active...))
	// Dead nodes stay a cause even if the message comes from a firmer one, such as a webhook that they took down.
	causes := slices.Clone(d.causes)
	for _, b := range e.backers {
		if b.idle != noIntent {
			continue
		}
		pool.Starting = pool.Starting || b.awaited
		pool.Progress.Goal += b.rollout.Wanted.ID + " "
		d = d.or(b.diagnosis)
		// If this Service's webhook refuses its own pods, the Service is the root cause and not the workload.
		if !slices.Contains(b.causes, e.at) {
			causes = append(causes, b.ref)
		}
	}
	pool.Starting = pool.Starting && !pool.Blocked
	pool.Problem = d.problem
	e.resource.DependsOn = e.ids(slices.DeleteFunc(append(causes, d.causes...), func(at ref) bool { return at == e.at }))
	e.attributeToBackers()
}

// onLeavingNode reports whether the pod's node is being removed on purpose, so that a replacement will follow.
func (v *view) onLeavingNode(p *pod) bool {
	n := v.nodeOf(p)
	return n != nil && n.leaving && !n.ready
}
