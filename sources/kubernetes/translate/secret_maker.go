package translate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

const (
	externalSecrets = "external-secrets.io/v1"
	// indexMakers holds the objects that should make a Secret.
	indexMakers = "makers"
)

// secretMaker is a Certificate, an ExternalSecret or a SealedSecret. A rule gives its verdict.
type secretMaker struct {
	*custom
	secret string
	// store is set on an ExternalSecret that fails.
	store ref
}

// secretMakerKind declares a kind whose Secret has the name at a path, or else the object's own.
func secretMakerKind(apiVersion, name string, path ...string) *Kind {
	return secretsKind(apiVersion, name, judgeSecretMaker, func(c *custom, o rules.Value) record {
		m := &secretMaker{custom: c, secret: cmp.Or(o.Get(path...).Text(), o.Get("metadata", "name").Text())}
		if store := o.Get("spec", "secretStoreRef"); c.failing() && store.Get("name").Text() != "" {
			m.store = ref{kind: "Cluster" + kindSecretStore, name: store.Get("name").Text()}
			if store.Get("kind").Text() != kindName(m.store.kind) {
				m.store.kind, m.store.namespace = kindSecretStore, o.Get("metadata", "namespace").Text()
			}
		}
		return m
	})
}

func secretsKind(apiVersion, name string, judge func(*view, ref) *model.Resource, read objectReader) *Kind {
	k := &Kind{Name: name, APIVersion: apiVersion, Resource: strings.ToLower(name) + "s", Custom: true, reader: read, judge: judge}
	if apiVersion == externalSecrets {
		k.OlderVersions = []string{"v1beta1"}
	}
	return k
}

func (m *secretMaker) topics(at ref) []topic {
	return append(mentionOfProvider(m.store), topic{indexMakers, ref{"Secret", at.namespace, m.secret}})
}

func judgeSecretMaker(v *view, at ref) *model.Resource {
	m, ok := get[*secretMaker](v, at)
	if !ok {
		return nil
	}
	r := m.resource(v, at)
	if m.store.name != "" && refusesAccess.MatchString(v.addWarning(at, r)) {
		r.Condition.Problem.Failing = evidenceOf(m.store)
	}
	return r
}

var refusesAccess = regexp.MustCompile(`(?i)\b40[13]\b|forbidden|unauthorized|(access|permission) ?denied`)

// addWarning adds to a fault the latest warning since it began, and returns that. External Secrets keeps a provider's error out of the status.
func (v *view) addWarning(at ref, r *model.Resource) string {
	// The Events of an object with no namespace are in the default one.
	e := v.latestEvent(ref{kindName(at.kind), cmp.Or(at.namespace, "default"), at.name}, "", anyEvent)
	if e == nil || (e.at + automaticSeconds).time().Before(r.Condition.Problem.Since) {
		return ""
	}
	r.Condition.Problem.Message = withDetail(r.Condition.Problem.Message, e.message)
	return e.message
}

// makersOf returns what should make a Secret, and does not work.
func (v *view) makersOf(secret ref) []ref {
	var makers []ref
	for _, m := range list[*secretMaker](v, topic{indexMakers, secret}) {
		if m.is.outcome() > rules.Current {
			makers = append(makers, m.ref)
		}
	}
	return makers
}

var secretOfMissingKey = regexp.MustCompile(`couldn't find key \S+ in Secret ([a-z0-9-]+/[a-z0-9.-]+)`)

// blameMakers makes the cause of a pod that lacks a Secret, or a key of it, whatever should have made that.
func (v *view) blameMakers(d *diagnosis) {
	var secret string
	if d.problem.Failing.Kind == "secret" {
		secret = d.problem.Failing.Name
	} else if match := secretOfMissingKey.FindStringSubmatch(d.problem.Message); match != nil {
		secret = match[1]
	} else {
		return
	}
	namespace, name, _ := strings.Cut(secret, "/")
	if makers := v.makersOf(ref{"Secret", namespace, name}); len(makers) > 0 {
		// A Secret made by hand would be in its maker's way.
		d.causes, d.problem.Fix = append(d.causes, makers...), v.describe(makers[0])
	}
}

const kindSecretStore = "SecretStore.external-secrets.io"

// provider is a secret store or an issuer of certificates. A rule gives its verdict.
type provider struct {
	*custom
	// keyPair is the Secret that an issuer signs with, while it does not work.
	keyPair string
}

func providerKind(apiVersion, name string) *Kind {
	k := secretsKind(apiVersion, name, judgeProvider, func(c *custom, o rules.Value) record {
		p := &provider{custom: c}
		if c.failing() {
			p.keyPair = o.Get("spec", "ca", "secretName").Text()
		}
		return p
	})
	k.ClusterWide = strings.HasPrefix(name, "Cluster")
	return k
}

// mentionOfProvider has a provider judged even if it does not exist. Only the kinds that are known can be.
func mentionOfProvider(at ref) []topic {
	if kind := strings.TrimPrefix(at.kind, "Cluster"); at.name == "" || !slices.Contains([]string{kindSecretStore, "Issuer.cert-manager.io"}, kind) {
		return nil
	}
	return []topic{{indexMentions, at}}
}

// judgeProvider makes a missing one the root of the faults of all that name it, however far apart they fail.
func judgeProvider(v *view, at ref) *model.Resource {
	if p, ok := get[*provider](v, at); ok {
		r := p.resource(v, at)
		if p.failing() {
			v.addWarning(at, r)
		}
		if p.keyPair != "" {
			// A ClusterIssuer's Secrets are in cert-manager's own namespace.
			r.DependsOn = append(r.DependsOn, v.ids(v.makersOf(ref{"Secret", cmp.Or(at.namespace, "cert-manager"), p.keyPair}))...)
		}
		return r
	}
	users := list[record](v, topic{indexMentions, at})
	if len(users) == 0 || v.partial() || v.withheld(at.kind) {
		return nil
	}
	r := v.resource(at, meta{})
	v.doubt(r, users[0].kind)
	r.Inspect = v.kubectl(at.namespace, "get", strings.ToLower(at.kind))
	r.Condition = &model.Condition{State: model.ConditionFailing, Problem: &model.Problem{
		Code: "NotFound", Message: "it does not exist, yet " + kindName(users[0].kind) + " " + users[0].String() + " needs it",
	}}
	return r
}
