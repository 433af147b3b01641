package translate_test

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The shapes of Certificates, their requests and issuers are those that cert-manager 1.21 writes.
func notIssued() []string {
	const why = " DoesNotExist Issuing certificate as Secret does not exist"
	return []string{"Ready=False" + why, "Issuing=True" + why}
}

func certificate(name, status string, conditions ...string) *unstructured.Unstructured {
	return custom("cert-manager.io/v1", "Certificate", name, fmt.Sprintf(
		`{'metadata':{'generation':1},'spec':{'secretName':'%s','issuerRef':{'name':'ca'}},'status':{%s%s}}`, name, status, conditionsOf(1, conditions...)))
}

func issuanceStep(apiVersion, kind, name string, owner *unstructured.Unstructured, status string) *unstructured.Unstructured {
	step := custom(apiVersion, kind, name, `{'spec':{'issuerRef':{'name':'ca'}},'status':{`+status+`}}`)
	step.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName()}})
	return step
}

func request(owner *unstructured.Unstructured, ready string) *unstructured.Unstructured {
	return issuanceStep("cert-manager.io/v1", "CertificateRequest", owner.GetName()+"-1", owner, conditionsOf(0, "Approved=True", ready))
}

// byACME is a certificate with its request, order and challenge.
func byACME(c *unstructured.Unstructured, reason string) objects {
	const acme = "acme.cert-manager.io/v1"
	r := request(c, "Ready=False Pending Waiting on certificate issuance from order")
	order := issuanceStep(acme, "Order", "order", r, `'state':'pending'`)
	return objects{c, r, order, issuanceStep(acme, "Challenge", "challenge", order, `'state':'pending','reason':'`+reason+`'`)}
}

func externalSecret(name string, generation int, spec, ready string) *unstructured.Unstructured {
	return custom("external-secrets.io/v1", "ExternalSecret", name, fmt.Sprintf(
		`{'metadata':{'generation':%d},'spec':{%s'secretStoreRef':{'name':'vault'},'target':{'name':'%s-keys'}},'status':{'syncedResourceVersion':'1-ab',%s}}`,
		generation, spec, name, conditionsOf(0, ready)))
}

func secretStories() []story {
	const (
		failed   = "failed-resource "
		cert     = failed + "certificate.cert-manager.io/"
		external = failed + "externalsecret.external-secrets.io/"
		issued   = `'revision':1,'notAfter':'2026-06-01T00:00:00Z',`
		gaveUp   = "Issuing=False Failed The certificate request has failed to complete and will be retried: refused"
		unsynced = "Ready=False SecretSyncedError could not get secret data from provider"
	)
	fresh := func(name, ready string) objects {
		c := certificate(name, "", notIssued()...)
		return objects{c, request(c, ready)}
	}
	valid := certificate("tls", issued, "Ready=True")
	renewalFailed := certificate("tls", issued+`'failedIssuanceAttempts':1,`, "Ready=True", gaveUp)
	undone := custom("cert-manager.io/v1", "Certificate", "tls", `{'metadata':{'generation':3},'status':{`+issued+`'failedIssuanceAttempts':1,'conditions':[
		{'type':'Ready','status':'True','observedGeneration':3},{'type':'Issuing','status':'False','reason':'Failed','observedGeneration':2}]}}`)
	issuer := custom("cert-manager.io/v1", "Issuer", "ca", `{'spec':{'ca':{'secretName':'root'}},'status':{`+conditionsOf(0, "Ready=False ErrGetKeyPair")+`}}`)
	const unready, absent = "Ready=False Pending Referenced issuer does not have a Ready status condition", "Ready=False Pending Referenced Issuer not found"
	store := func(ready string) *unstructured.Unstructured {
		return custom("external-secrets.io/v1", "SecretStore", "vault", `{'status':{`+conditionsOf(0, ready)+`}}`)
	}
	oneByOne := func(first objects) []objects {
		steps := []objects{{store("Ready=True")}, append(first, externalSecret("a", 1, "", unsynced))}
		return append(append(steps, make([]objects, 25)...), objects{externalSecret("b", 1, "", unsynced)})
	}
	secure := with(ingress("site", "api", true), func(in *networkingv1.Ingress) { in.Spec.TLS = []networkingv1.IngressTLS{{SecretName: "tls"}} })
	complaint := func(since int) *corev1.Event {
		return with(warning("Ingress", "site", "SecretNotFound", "Unable to find the secret associated to secretId: [shop/tls]"),
			func(e *corev1.Event) { e.FirstTimestamp = at(since) })
	}
	solver := service("solver", func(s *corev1.Service) {
		s.Labels, s.Spec.Type = map[string]string{"acme.cert-manager.io/http01-solver": "true"}, corev1.ServiceTypeNodePort
	})
	return []story{
		{
			name: "a challenge never passes", steps: []objects{append(byACME(certificate("tls", "", notIssued()...), "wrong status code 404"), solver)},
			want: []string{cert + "tls DoesNotExist late"},
			says: []string{"never been issued", "its Challenge says: wrong status code 404", "describe challenge.acme.cert-manager.io challenge"},
		},
		{
			name:  "a renewal takes most of an hour",
			steps: []objects{{valid}, byACME(certificate("tls", issued, "Ready=True", "Issuing=True Renewing"), "not yet propagated")},
		},
		{
			name: "a renewal fails", steps: []objects{{valid}, {renewalFailed, request(valid, "Ready=False Failed refused")}},
			want: []string{cert + "tls IssuanceFailed soon"}, says: []string{"refused", "valid until 2026-06-01"},
		},
		{name: "an edit that failed has been undone", steps: []objects{{undone, request(valid, "Ready=False Failed refused")}}},
		{
			name:  "an issuer's own certificate fails",
			steps: []objects{slices.Concat(objects{issuer, custom("cert-manager.io/v1", "Certificate", "root", `{'status':{`+conditionsOf(0, notIssued()...)+`}}`)}, fresh("a", unready))},
			want: []string{
				cert + "root DoesNotExist late", failed + "issuer.cert-manager.io/ca ErrGetKeyPair late symptom", cert + "a DoesNotExist late symptom",
			},
		},
		{
			name: "certificates name a missing issuer", steps: []objects{fresh("a", absent), nil, nil, nil, nil, fresh("b", absent)},
			want: []string{failed + "issuer.cert-manager.io/ca NotFound late", cert + "a DoesNotExist late symptom", cert + "b DoesNotExist late symptom"},
		},
		{
			name: "a store fails, and its secrets one by one", steps: oneByOne(objects{store("Ready=False InvalidProviderConfig")}),
			want: []string{
				failed + "secretstore.external-secrets.io/vault InvalidProviderConfig late",
				external + "a SecretSyncedError late symptom", external + "b SecretSyncedError late symptom",
			},
		},
		{
			name: "a store is deleted", steps: oneByOne(objects{gone{store("Ready=True")}}),
			want: []string{
				failed + "secretstore.external-secrets.io/vault NotFound late",
				external + "a SecretSyncedError late symptom", external + "b SecretSyncedError late symptom",
			},
		},
		{
			name: "a store that looks well refuses two secrets",
			steps: []objects{{store("Ready=True")}, {
				externalSecret("a", 1, "", unsynced), warning("ExternalSecret", "a", "UpdateFailed", "key a: StatusCode=403"),
				externalSecret("b", 1, "", unsynced), warning("ExternalSecret", "b", "UpdateFailed", "key b: StatusCode=403"),
			}},
			want: []string{external + "a SecretSyncedError late", external + "b SecretSyncedError late"}, says: []string{"key b: StatusCode=403"},
		},
		{
			name: "two secrets of a working store fail", steps: oneByOne(nil), apart: true,
			want: []string{external + "a SecretSyncedError late", external + "b SecretSyncedError late"}, says: []string{"no longer refreshed"},
		},
		{
			name: "secrets that are meant to be as they are",
			steps: []objects{{
				store("Ready=Unknown ValidationUnknown"), externalSecret("a", 1, "", "Ready=False SecretDeleted"),
				externalSecret("b", 2, `'refreshInterval':'0s',`, "Ready=True"), externalSecret("c", 1, "", "Ready=True"),
			}},
		},
		{
			name: "a secret's edit is never synced", steps: []objects{{externalSecret("a", 2, "", "Ready=True")}},
			want: []string{external + "a NotCurrent late"}, says: []string{"has not acted on its latest spec"},
		},
		{
			name: "a rollout lacks the Secret that fails to sync",
			steps: []objects{append(app("api"), store("Ready=True")), append(
				update(waiting("CreateContainerConfigError", `secret "a-keys" not found`)), externalSecret("a", 1, "", unsynced))},
			want: []string{external + "a SecretSyncedError late", "silent-rollback deployment/api CreateContainerConfigError late symptom"},
		},
		{
			name: "a sealed Secret cannot be decrypted",
			steps: []objects{app("api"), append(update(waiting("CreateContainerConfigError", `secret "keys" not found`)),
				custom("bitnami.com/v1alpha1", "SealedSecret", "keys", `{'status':{`+conditionsOf(0, "Synced=False  no key could decrypt secret")+`}}`))},
			want: []string{failed + "sealedsecret.bitnami.com/keys NotUnsealed soon", "silent-rollback deployment/api CreateContainerConfigError late symptom"},
		},
		{
			name: "an Ingress's certificate stays missing", steps: []objects{append(app("api"), secure), {complaint(-600)}},
			want: []string{failed + "ingress/site CertificateRefused soon"}, says: []string{"shop/tls"},
		},
		{name: "an Ingress's certificate came a little later", steps: []objects{append(app("api"), secure), {complaint(-120)}}},
		{name: "an Ingress's certificate has been issued at last", steps: []objects{append(app("api"), secure, valid), {complaint(-600)}}},
	}
}
