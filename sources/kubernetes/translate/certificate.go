package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	certManager     = "cert-manager.io/v1"
	certManagerACME = "acme.cert-manager.io/v1"
	kindCertificate = "Certificate.cert-manager.io"
	// indexIssuance holds the unfinished steps that a certificate, a request or an order owns.
	indexIssuance = "issuance"
)

// issuanceStep is a CertificateRequest, an Order or a Challenge. Each is pending for as long as
// its certificate is and lingers once it has failed, so it gives reasons and has no verdict.
type issuanceStep struct {
	*custom
	// reason is why it has not finished, if it says.
	reason   string
	finished bool
	// issuer is set on a request that says that its issuer is missing or not ready.
	issuer ref
}

func certificateKind() *Kind {
	k := secretMakerKind(certManager, "Certificate", "spec", "secretName")
	k.judge = judgeCertificate
	return k
}

func issuanceStepKind(apiVersion, name string) *Kind {
	k := &Kind{
		Name: name, APIVersion: apiVersion, Resource: strings.ToLower(name) + "s",
		Custom: true, OnlyCauses: true, reader: objectReader(readIssuanceStep),
	}
	if apiVersion == certManager {
		k.judge = judgeCertificateRequest
	}
	return k
}

func readIssuanceStep(c *custom, o rules.Value) record {
	s := &issuanceStep{custom: c, reason: o.Get("status", "reason").Text(), finished: o.Get("status", "state").Text() == "valid"}
	for _, condition := range o.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == "Ready" {
			s.reason, s.finished = condition.Get("message").Text(), condition.Get("status").Text() == "True"
		}
	}
	if issuer := o.Get("spec", "issuerRef"); strings.HasPrefix(s.reason, "Referenced ") {
		s.issuer = ref{
			cmp.Or(issuer.Get("kind").Text(), "Issuer") + "." + cmp.Or(issuer.Get("group").Text(), apiGroup(certManager)),
			o.Get("metadata", "namespace").Text(), issuer.Get("name").Text(),
		}
		if strings.Contains(s.issuer.kind, "Cluster") {
			s.issuer.namespace = ""
		}
	}
	if s.reason = redact.Text(stableText(s.reason)); s.finished {
		s.reason = ""
	}
	return s
}

func (s *issuanceStep) topics(ref) []topic {
	if s.finished {
		return nil
	}
	return append(mentionOfProvider(s.issuer), topic{indexIssuance, s.ancestry().owner})
}

// judgeCertificateRequest judges only the requests that no Certificate made.
func judgeCertificateRequest(v *view, at ref) *model.Resource {
	s, ok := get[*issuanceStep](v, at)
	if !ok || s.ancestry().owner.kind == kindCertificate {
		return nil
	}
	return s.resource(v, at)
}

// judgeCertificate adds to the rule's verdict the reason of the step that holds it up.
func judgeCertificate(v *view, at ref) *model.Resource {
	r := judgeSecretMaker(v, at)
	if r == nil || r.Condition == nil || r.Condition.Problem == nil || r.Condition.Problem.Class == model.Definite {
		return r
	}
	step, ok := v.holdingUp(at)
	if !ok {
		return r
	}
	problem := r.Condition.Problem
	problem.Message += "; its " + kindName(step.kind) + " says: " + step.is.reason
	problem.Fix = v.describe(step.ref)
	if step.is.issuer.name != "" {
		// A renewal that has no issuer is not under way.
		problem.Class, problem.Failing, r.Condition.State = model.Stalled, evidenceOf(step.is.issuer), model.ConditionFailing
	}
	return r
}

// holdingUp returns the deepest unfinished step that gives a reason, of the newest that the owner has.
func (v *view) holdingUp(owner ref) (found[*issuanceStep], bool) {
	var last found[*issuanceStep]
	for range 3 { // a request, its order, a challenge
		steps := list[*issuanceStep](v, topic{indexIssuance, owner})
		if len(steps) == 0 || v.withheld(steps[0].kind) {
			break
		}
		step := slices.MaxFunc(steps, func(a, b found[*issuanceStep]) int {
			return cmp.Or(cmp.Compare(a.is.created, b.is.created), cmp.Compare(len(a.is.reason), len(b.is.reason)))
		})
		if owner = step.ref; step.is.reason != "" {
			last = step
		}
	}
	return last, last.is != nil
}

// solvesChallenge reports whether cert-manager made a Service or Ingress for the moment. Its certificate tells if that fails.
func solvesChallenge(m meta) bool {
	return m.labels.value("acme.cert-manager.io/http01-solver") == "true"
}
