package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/watcherd/watcherd/model"
)

const (
	kindService = "Service"
	// indexSelectors files a Service under its whole selector, and indexSelectorStarts under each shorter run of its first labels.
	indexSelectors      = "selectors"
	indexSelectorStarts = "selector starts"
)

type service struct {
	meta
	uid      string
	selector labelSet
	ports    []servicePort
	// ownedByOperator is set when a custom resource owns it.
	ownedByOperator, ownedByJob bool
	balanced, addressed         bool
	// exposed is set when its type lets in traffic from outside the cluster.
	exposed, headless bool
}

type servicePort struct {
	name   string
	number int32
	// target is the container port's name. A number cannot be checked: pods need not declare it.
	target string
	// targetPort is the name or number, as it is written.
	targetPort string
}

func (p servicePort) servedBy(t template) bool { return p.target == "" || t.hasPort(p.target) }

func (p servicePort) String() string { return cmp.Or(p.name, strconv.Itoa(int(p.number))) }

func serviceKind() *Kind {
	return &Kind{
		Name: kindService, APIVersion: "v1", Resource: "services", Protobuf: corev1.AddToScheme,
		Essential: true,
		fields: append(under("spec", "type", "clusterIP", "selector.*", "ports.name", "ports.port", "ports.targetPort"),
			"status.loadBalancer.ingress"),
		reader: readerOf[corev1.Service]{record: readService},
		judge:  judgeService,
	}
}

func readService(s *corev1.Service) record {
	r := &service{
		meta: readMeta(&s.ObjectMeta), uid: string(s.UID),
		balanced: s.Spec.Type == corev1.ServiceTypeLoadBalancer, addressed: len(s.Status.LoadBalancer.Ingress) > 0,
		headless: s.Spec.ClusterIP == corev1.ClusterIPNone,
	}
	r.ignored = r.ignored || solvesChallenge(r.meta)
	r.exposed = r.balanced || s.Spec.Type == corev1.ServiceTypeNodePort
	if s.Spec.Type != corev1.ServiceTypeExternalName {
		r.selector = newLabelSet(s.Spec.Selector)
	}
	for _, owner := range s.OwnerReferences {
		r.ownedByOperator = r.ownedByOperator || strings.Contains(apiGroup(owner.APIVersion), ".")
		r.ownedByJob = r.ownedByJob || strings.HasSuffix(owner.Kind, "Job") || owner.Kind == "JobSet"
	}
	for _, port := range s.Spec.Ports {
		p := servicePort{name: port.Name, number: port.Port, targetPort: shared(port.TargetPort.String())}
		if _, err := strconv.Atoi(port.TargetPort.StrVal); port.TargetPort.Type == intstr.String && err != nil {
			p.target = port.TargetPort.StrVal
		}
		r.ports = append(r.ports, p)
	}
	if len(r.ports) == 0 {
		r.ports = []servicePort{{}}
	}
	return r
}

func (s *service) topics(at ref) []topic {
	var topics []topic
	if gateway := s.proxied(at.namespace); gateway.name != "" {
		topics = append(topics, topic{indexProxies, gateway})
	}
	end := 0
	for line := range strings.Lines(string(s.selector)) {
		index := indexSelectorStarts
		if end += len(line); end == len(s.selector) {
			index = indexSelectors
		}
		topics = append(topics, topic{index, ref{namespace: at.namespace, name: string(s.selector[:end])}})
	}
	return topics
}

func judgeService(v *view, at ref) *model.Resource {
	use := v.usageOf(at)
	s, ok := get[*service](v, at)
	if !ok {
		return judgeMissingService(v, at, use)
	}
	r := v.resource(at, s.meta)
	if use.strongest.need == needAlways {
		r.Deliberate = ""
	}
	if s.balanced {
		r.Endpoint = v.addressEndpoint(at, s.uid, s.addressed, "the load-balancer controller")
	}
	if s.selector == "" {
		return r
	}

	r.Pool = &model.Pool{Demand: model.Needed, Routes: use.names, Workload: s.firstWorkload(v, at)}
	port, count := s.worstPort(v, at, r.Pool)
	r.Pool.Members, r.Pool.Usable = count.members, count.usable
	if count.usable == 0 {
		e := emptyService{view: v, at: at, service: s, port: port, use: use, resource: r}
		e.explain()
		r.Pool.Routers = v.ids(use.routers)
	} else {
		s.checkRoutedPorts(v, at, r)
	}
	s.offerAddresses(v, at, r)
	if v.partial() && r.Pool.Usable == 0 && r.Pool.Demand != model.Unused {
		s.doubtEmpty(v, at, r)
	}
	return r
}

// templateSelector leaves out the labels that controllers add to pods, which no template has.
func (s *service) templateSelector() labelSet {
	return s.selector.without(argoHashLabel, templateHashLabel, revisionHashLabel, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel)
}

// firstWorkload returns the id of a workload that the Service selects, so that its deletion can be told from a mismatch.
func (s *service) firstWorkload(v *view, at ref) string {
	selector := s.templateSelector()
	if selector == "" {
		return ""
	}
	for _, w := range summarize(v, v.labelTopic(indexTemplateLabels, at.namespace, selector), firstSelected{selector}) {
		return v.id(w)
	}
	return ""
}

type firstSelected struct{ selector labelSet }

func (s firstSelected) Classify(_ *view, w found[workload]) (struct{}, ref, bool) {
	return struct{}{}, w.ref, s.selector.selects(w.is.common().template.labels)
}

func (firstSelected) Combine(a, b ref) ref { return slices.MinFunc([]ref{a, b}, compareRefs) }

// checkRoutedPorts empties the pool if a route asks for a port that the Service lacks.
func (s *service) checkRoutedPorts(v *view, at ref, r *model.Resource) {
	for owner, route := range v.routesTo(at) {
		if s.answersTo(route.port) {
			continue
		}
		var have []string
		for _, port := range s.ports {
			have = append(have, port.String())
		}
		r.Pool.Usable, r.Pool.Port, r.Pool.Routes = 0, route.port, []string{route.name}
		r.Pool.Routers = []string{v.id(owner.ref)}
		r.Pool.Problem = &model.Problem{
			Class: model.Definite, Code: "ServicePortNotFound", Fix: v.edit(owner.ref),
			Message: fmt.Sprintf("%s asks for port %s, but the Service has only %s", route.name, route.port, strings.Join(have, ", ")),
		}
		v.doubt(r, owner.kind)
		r.LastWrite = later(s.write, owner.is.routed().write).attribution()
		return
	}
}

// answersTo also takes a target port, as some ingress controllers do.
func (s *service) answersTo(port string) bool {
	return port == "" || slices.ContainsFunc(s.ports, func(p servicePort) bool {
		return p.number == 0 || port == p.name || port == strconv.Itoa(int(p.number)) || port == p.targetPort
	})
}

// worstPort finds the port with the fewest usable members, and names it in the pool if others fare better.
func (s *service) worstPort(v *view, at ref, pool *model.Pool) (servicePort, tally) {
	var worst servicePort
	var fewest tally
	most := 0
	for i, port := range s.ports {
		count, hasSlices := v.tallySlices(at, port)
		if !hasSlices {
			count = tallyPods(v.selectPods(at.namespace, podSelection{selector: s.selector}), port)
		}
		if i == 0 || count.usable < fewest.usable {
			worst, fewest = port, count
		}
		most = max(most, count.usable)
	}
	if most > fewest.usable {
		pool.Port = worst.String()
	}
	return worst, fewest
}

// judgeMissingService makes an empty pool of a Service that is routed to and does not exist.
func judgeMissingService(v *view, at ref, use usage) *model.Resource {
	if use.strongest.need == needOptional || use.strongest.distant {
		return nil
	}
	if v.withheld(kindService) {
		return v.unreadable(at, kindService)
	}
	r := v.resource(at, meta{write: use.write})
	r.Inspect = v.describe(use.owner)
	v.doubt(r, use.owner.kind)
	if v.partial() {
		v.doubtMissingService(at, r)
	}
	problem := &model.Problem{
		Class: model.Definite, Code: "ServiceNotFound",
		Message: fmt.Sprintf("the Service does not exist, yet %s sends requests to it", use.strongest.name),
		Fix:     v.kubectl("", "delete", strings.ToLower(use.owner.kind), use.owner.name),
	}
	r.Pool = &model.Pool{Demand: model.Needed, Routes: use.names, Routers: v.ids(use.routers), WasUsable: use.diverted, Problem: problem}
	if use.strongest.need == needTraffic {
		problem.Class, problem.Fix = model.Stalled, v.edit(use.owner)
	}
	if use.strongest.need == needAlways {
		r.Deliberate = ""
		problem.Message += fmt.Sprintf(" and fails closed; restore the Service, or remove %s %s", use.owner.kind, use.owner.name)
	}
	return r
}
