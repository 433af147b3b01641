package translate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/failing"
)

const (
	kindIngress = "Ingress"
	// indexAddressed holds the Ingresses of a class that have an address.
	indexAddressed  = "addressed"
	classAnnotation = "kubernetes.io/ingress.class"
)

type ingress struct {
	router
	meta       meta
	uid, class string
	addressed  bool
	// secrets hold its certificates.
	secrets []string
}

func ingressKind() *Kind {
	backend := []string{"service.name", "service.port.name", "service.port.number"}
	return &Kind{
		Name: kindIngress, APIVersion: "networking.k8s.io/v1", Resource: "ingresses", Protobuf: networkingv1.AddToScheme,
		fields: slices.Concat(under("spec.defaultBackend", backend...), under("spec.rules.http.paths.backend", backend...),
			[]string{"spec.ingressClassName", "spec.tls.secretName", "metadata.annotations." + classAnnotation, "status.loadBalancer.ingress"}),
		reader: readerOf[networkingv1.Ingress]{record: readIngress},
		judge:  judgeIngress,
	}
}

func readIngress(in *networkingv1.Ingress) record {
	r := &ingress{
		meta: readMeta(&in.ObjectMeta), uid: string(in.UID), class: ptr.Deref(in.Spec.IngressClassName, in.Annotations[classAnnotation]),
		addressed: len(in.Status.LoadBalancer.Ingress) > 0,
	}
	r.write, r.meta.ignored = r.meta.write, r.meta.ignored || solvesChallenge(r.meta)
	add := func(backend *networkingv1.IngressBackend) {
		// With this port name, the backend is an action of the AWS controller and not a Service.
		if backend == nil || backend.Service == nil || backend.Service.Port.Name == "use-annotation" {
			return
		}
		route := route{service: ref{kindService, in.Namespace, backend.Service.Name}, need: needTraffic, name: "Ingress " + in.Name}
		if route.port = backend.Service.Port.Name; backend.Service.Port.Number != 0 {
			route.port = strconv.Itoa(int(backend.Service.Port.Number))
		}
		if !r.meta.ignored && !r.meta.deleting {
			r.addRule(route)
		}
	}
	for _, tls := range in.Spec.TLS {
		r.secrets = append(r.secrets, tls.SecretName)
	}
	add(in.Spec.DefaultBackend)
	for _, rule := range in.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(&path.Backend)
			}
		}
	}
	return r
}

func (in *ingress) topics(at ref) []topic {
	topics := in.router.topics(at)
	if in.addressed {
		topics = append(topics, topic{indexAddressed, ref{name: in.class}})
	}
	return topics
}

func judgeIngress(v *view, at ref) *model.Resource {
	in, ok := get[*ingress](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, in.meta)
	r.Endpoint = v.addressEndpoint(at, in.uid, in.addressed, "the controller of "+cmp.Or(in.class, "the default class"))
	if !in.addressed && r.Endpoint.Problem.Code == codeNoAddress {
		// Some controllers work without ever publishing an address.
		r.Endpoint.Optional = !v.populated(topic{indexAddressed, ref{name: in.class}})
		r.Endpoint.Problem.Failing = model.Evidence{Kind: "ingress class", Name: cmp.Or(in.class, "(default)")}
	}
	if r.Endpoint.Usable {
		in.checkCertificate(v, at, r)
	} else if concernsTLS(r.Endpoint.Problem.Message) {
		for _, name := range in.secrets {
			r.DependsOn = append(r.DependsOn, v.ids(v.makersOf(ref{"Secret", at.namespace, name}))...)
		}
	}
	return r
}

// slowestStartSeconds is how long a healthy deployment may take to bring all that it needs.
const slowestStartSeconds = 8 * 60

var tlsWords = regexp.MustCompile(`(?i)(secret|certificate).*(not ?found|not exist|n't exist|invalid)|(unable to find|no|invalid) (the |tls )?(secret|certificate)`)

func concernsTLS(message string) bool { return tlsWords.MatchString(message) }

// checkCertificate goes by a controller's warnings, since Secrets are not read and an Ingress's status says nothing of them.
// Nothing withdraws a warning, so it counts only once it has lasted, and only until the Ingress is edited.
func (in *ingress) checkCertificate(v *view, at ref, r *model.Resource) {
	unmade := func(name string) bool { return !v.populated(topic{indexMakers, ref{"Secret", at.namespace, name}}) }
	if len(in.secrets) > 0 && !slices.ContainsFunc(in.secrets, unmade) {
		// The status of what makes them tells better.
		return
	}
	if e := v.latestEvent(at, in.uid, func(e *event) bool { return e.lastingTLS }); e != nil && e.at >= in.meta.write.at {
		r.Condition = &model.Condition{State: model.ConditionFailing, Problem: &model.Problem{
			Class: model.Definite, Code: "CertificateRefused", Message: withDetail("its controller cannot use its certificate", e.message),
		}}
	}
}

const codeNoAddress = "NoAddress"

// concernsAddress reports whether a warning is from a load-balancer or ingress controller.
func concernsAddress(reason string) bool {
	return strings.Contains(reason, "LoadBalancer") || slices.Contains([]string{
		"FailedBuildModel", "FailedDeployModel", "FailedApplyingAppGwConfig", "AllocationFailed", "Sync", "Translate",
	}, reason)
}

// addressEndpoint describes a Service or Ingress that waits for a controller to give it an address.
func (v *view) addressEndpoint(at ref, uid string, addressed bool, controller string) *model.Endpoint {
	if addressed {
		return &model.Endpoint{Usable: true, State: "Ready"}
	}
	problem := &model.Problem{Code: codeNoAddress, Message: controller + " has given it no address", Fix: v.describe(at)}
	if e := v.latestEvent(at, uid, anyEvent); e != nil {
		problem.Code, problem.Message = e.reason, withDetail(problem.Message, e.message)
		problem.Failing = failing.Capacity(e.message, "of the load balancers")
	} else if at.kind == kindService {
		problem.Failing = model.Evidence{Kind: "controller", Name: "of the load balancers"}
	}
	return &model.Endpoint{State: "Pending", Problem: problem}
}
