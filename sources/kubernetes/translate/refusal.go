package translate

import (
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const codeQuota = "QuotaExceeded"

var (
	refusalWrapping = regexp.MustCompile(`Error creating: |Internal error occurred: |failed to call webhook: |` +
		`(?i:create) Pod \S+ in StatefulSet \S+ failed error: |[Pp]ods? "[^"]*" is (forbidden|invalid): |, used: \S+[^\s,]`)
	generatedName  = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
	quotaName      = regexp.MustCompile(`(?:exceeded|failed) quota: ([a-z0-9][a-z0-9.-]*)`)
	failedWebhook  = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	denyingWebhook = regexp.MustCompile(`webhook "([^"]+)" denied the request`)
	serviceURL     = regexp.MustCompile(`https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b`)
)

// refusal explains why the API server does not let an owner create its pods.
func (v *view) refusal(owner ref, message string) diagnosis {
	message = refusalWrapping.ReplaceAllString(message, "")
	message = withoutPodNames(message, owner.name)
	problem := &model.Problem{
		Class: model.Definite, Code: reasonFailedCreate,
		Message: withDetail("its pods are refused (FailedCreate)", message),
		Fix:     v.describe(owner),
	}
	d := diagnosis{problem: problem}
	if quota := quotaName.FindStringSubmatch(message); quota != nil {
		problem.Code, problem.Failing = codeQuota, model.Evidence{Kind: "quota", Name: owner.namespace + "/" + quota[1]}
		problem.Fix = v.describe(ref{"ResourceQuota", owner.namespace, quota[1]})
	} else if webhook := failedWebhook.FindStringSubmatch(message); webhook != nil {
		problem.Code, problem.Failing = "WebhookUnreachable", model.Evidence{Kind: "webhook", Name: webhook[1]}
		if d.causes = v.servicesOfWebhook(webhook[1], message); len(d.causes) > 0 {
			problem.Fix = v.describe(d.causes[0])
		}
	} else if strings.Contains(message, "denied the request") {
		problem.Code = "WebhookDenied"
		if webhook := denyingWebhook.FindStringSubmatch(message); webhook != nil {
			problem.Failing = model.Evidence{Kind: "webhook", Name: webhook[1]}
		}
	}
	return d
}

// withoutPodNames cuts the random ending off the names of the owner's pods, which policies quote.
func withoutPodNames(message, owner string) string {
	parts := strings.Split(message, owner)
	for i := 1; i < len(parts); i++ {
		if at := generatedName.FindStringIndex(parts[i]); at != nil && at[0] == 0 {
			parts[i] = parts[i][at[1]:]
		}
	}
	return strings.Join(parts, owner)
}

func (v *view) servicesOfWebhook(name, message string) []ref {
	if url := serviceURL.FindStringSubmatch(message); url != nil {
		return []ref{{kindService, url[2], url[1]}}
	}
	var services []ref
	for _, configuration := range list[*router](v, topic{indexWebhooks, ref{name: name}}) {
		for _, r := range configuration.is.routes {
			if r.webhook == name {
				services = append(services, r.service)
			}
		}
	}
	return services
}

// refusalEvent explains an owner that is short of pods, unless one has been created since the event.
func (v *view) refusalEvent(owner ref, uid string, ps pods) diagnosis {
	e := v.latestEvent(owner, uid, hasReason(reasonFailedCreate))
	if e == nil || e.at != 0 && ps.anyCreatedAfter(e.at) {
		return diagnosis{}
	}
	return v.refusal(owner, e.message)
}
