package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func managedEnvironmentKind() *Kind {
	return &Kind{
		Type:       "Microsoft.App/managedEnvironments",
		APIVersion: "2025-01-01",
		noun:       "Container Apps environment",
		empty:      func() properties { return &managedEnvironment{} },
		children: []*Kind{{
			Type:  "Microsoft.App/managedEnvironments/managedCertificates",
			noun:  "managed certificate",
			empty: func() properties { return &managedCertificate{} },
		}},
	}
}

type managedEnvironment struct {
	provisioned
	Errors string `json:"deploymentErrors,omitempty"`
}

func (e *managedEnvironment) reason() model.Cause { return model.Cause{Message: e.Errors} }

type managedCertificate struct {
	provisioned
	Subject string `json:"subjectName,omitempty"`
	Error   string `json:"error,omitempty"`
}

type customDomain struct {
	Name    string `json:"name"`
	Binding string `json:"bindingType,omitempty"`
}

func certificateTopic(environment, domain string) string {
	return strings.ToLower(environment + " certificate for " + domain)
}

func (c *managedCertificate) topics(id ID) []string {
	return []string{certificateTopic(id.parent().String(), c.Subject)}
}

// issuedCertificate returns an environment's working certificate for a domain, or nil.
func issuedCertificate(n *node, environment, domain string) *node {
	all := n.lookup(certificateTopic(environment, domain))
	if i := slices.IndexFunc(all, func(c *node) bool { return is(c.body.Properties.provisioning(), "Succeeded") }); i >= 0 {
		return all[i]
	}
	return nil
}

func (c *managedCertificate) describe(n *node, r *model.Resource) {
	r.Inspect = n.az("containerapp env certificate list --managed-certificates-only", "-n", n.ID.parent().name())
	if issued := issuedCertificate(n, n.ID.parent().String(), c.Subject); issued != nil && issued != n {
		r.Deliberate = "replaced by " + issued.ID.name()
	}
	if c.failed() {
		r.Condition = failedSince(parseTime(n.body.SystemData.LastModifiedAt), &model.Problem{
			Code:    "CertificateNotIssued",
			Message: because("Azure could not issue a certificate for "+quote(c.Subject), c.Error),
			Fix:     "Point the domain's DNS record straight at the app, then delete the certificate and bind the domain again.",
		})
	}
}

// judgeDomains finds a domain that is left without the certificate that was issued for it, as a
// template's first pass leaves it. With no certificate, a proxy in front may be what serves HTTPS.
func (a *containerApp) judgeDomains(n *node, r *model.Resource) {
	if a.Configuration.Ingress == nil || a.busy() || a.failed() {
		return
	}
	for _, domain := range a.Configuration.Ingress.Domains {
		if !is(cmp.Or(domain.Binding, "Disabled"), "Disabled") {
			continue
		}
		if issued := issuedCertificate(n, a.Environment, domain.Name); issued != nil {
			r.Condition = &model.Condition{State: model.ConditionFailing, Problem: &model.Problem{
				Code:    "CertificateNotBound",
				Message: quote(domain.Name) + " has no HTTPS: its certificate " + issued.ID.name() + " is issued, but not bound",
				Fix: n.az("containerapp hostname bind", "-n", n.ID.name(), "--hostname", domain.Name,
					"--certificate", issued.ID.String(), "--environment", a.Environment),
			}}
			return
		}
	}
}
