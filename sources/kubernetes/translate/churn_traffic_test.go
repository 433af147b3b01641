package translate_test

import "fmt"

// publish gives a new application a Gateway, a route, a certificate and a synced secret, each in its own time, and takes them away.
func (c *churn) publish() {
	c.serial++
	name := fmt.Sprint("site", c.serial)
	backend := `{'name':'` + name + `','port':80}`
	backed := service(name, selecting("app", "api"))
	issuing := byACME(certificate("l0", "", notIssued()...), "not yet propagated")
	c.then(0, append(issuing, gateway(name, "Programmed=Unknown Pending"), routeOf("HTTPRoute", name, 1, name, backend))...)
	c.then(30, gateway(name, "Programmed=False AddressNotAssigned", "ResolvedRefs=False InvalidCertificateRef"),
		routeOf("HTTPRoute", name, 1, name, backend, entryFor(name, 1, "Accepted=True", "ResolvedRefs=False BackendNotFound")),
		externalSecret(name, 1, "", "Ready=False SecretSyncedError"))
	c.then(200, backed, externalSecret(name, 1, "", "Ready=True"),
		routeOf("HTTPRoute", name, 1, name, backend, entryFor(name, 1, "Accepted=True", "ResolvedRefs=True")))
	c.then(240, certificate("l0", `'revision':1,`, "Ready=True"), gateway(name, "Programmed=True", "Programmed=True"))

	c.then(900, certificate("l0", `'revision':1,`, "Ready=True", "Issuing=True Renewing"))
	c.then(7200, certificate("l0", `'revision':2,`, "Ready=True"))

	made := append(issuing, backed, gateway(name, "Programmed=True"), routeOf("HTTPRoute", name, 1, name, backend), externalSecret(name, 1, "", "Ready=True"))
	for i, obj := range made {
		made[i] = gone{obj}
	}
	c.then(900, made...)
}
