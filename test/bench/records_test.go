package bench

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/watcherd/watcherd/test/armstub"
)

const (
	recordsPerMessage = 50
	// balancers is how many watched resources the relevant records are about.
	balancers = 100
)

func balancer(i int) armstub.LoadBalancer {
	return armstub.LoadBalancer{
		Meta:  armstub.Meta{Group: "edge", Name: fmt.Sprintf("balancer-%03d", i)},
		Pools: []armstub.Pool{{Name: "web", Addresses: []string{"10.0.0.4", "10.0.0.5"}, Rules: []string{"http"}}},
	}
}

// hubMessage is the n-th message of a synthetic log: the Start and Success records,
// 2.6 kB each, of operations a millisecond apart. A tenth of them write a load balancer.
func hubMessage(n int, from time.Time) []byte {
	const claims = "http://schemas.microsoft.com/identity/claims/"
	const tenant, principal = armstub.TenantID, "5e3ce6c0-2b1f-4285-8d4b-75ee78787346"
	message := bytes.NewBufferString(`{"records": [`)
	for i := n * recordsPerMessage; i < (n+1)*recordsPerMessage; i++ {
		operation := i / 2
		kind, name := "Microsoft.Storage/storageAccounts", fmt.Sprintf("account%04d", operation%5000)
		if operation%10 == 0 {
			kind, name = "Microsoft.Network/loadBalancers", balancer(operation/10%balancers).Name
		}
		id := "/subscriptions/" + armstub.Subscription + "/resourceGroups/edge/providers/" + kind + "/" + name
		result, signature := "Start", "Started."
		if i%2 == 1 {
			result, signature = "Success", "Succeeded.OK"
		}
		fmt.Fprintf(message, `{"RoleLocation": "West Europe", "Stamp": "FDWeb", "ReleaseVersion": "6.2026.1.12+0a1b2c3.release_2026w01",
"time": %q, "resourceId": %q, "operationName": %q, "category": "Administrative", "resultType": %q, "resultSignature": %q,
"durationMs": "412", "callerIpAddress": "192.0.2.10", "correlationId": "%08x-5d1c-4f6a-9b1e-3c2d1e0f9a8b",
"identity": {"authorization": {"scope": %q, "action": %q, "evidence": {"role": "Contributor", "roleAssignmentScope": "/subscriptions/%s",
"roleAssignmentId": "0f1e2d3c4b5a69788796a5b4c3d2e1f0", "roleDefinitionId": "b24988ac618042a0ab8820f7382dd24c",
"principalId": "5e3ce6c02b1f42858d4b75ee78787346", "principalType": "ServicePrincipal"}},
"claims": {"aud": "https://management.azure.com/", "iss": "https://sts.windows.net/`+tenant+`/", "iat": "1767600000", "nbf": "1767600000",
"exp": "1767603900", "aio": "k2JgYPjw5KXH0lfvGF5vXxK8vv4SAA==", "appid": "`+armstub.ClientID+`", "appidacr": "2", "idtyp": "app",
"`+claims+`identityprovider": "https://sts.windows.net/`+tenant+`/", "`+claims+`objectidentifier": "`+principal+`",
"rh": "1.AQIAAAAAAAAAAEAAAAAAAAAAqkZIf3kAutdPukPawfj2MBMCAAACAA.", "`+claims+`tenantid": "`+tenant+`",
"http://schemas.xmlsoap.org/ws/2005/05/identity/claims/nameidentifier": "`+principal+`",
"uti": "Zm9vYmFyYmF6cXV4MDAwAA", "ver": "1.0", "xms_idrel": "7 12", "xms_tcdt": "1500000000"}},
"level": "Information", "properties": {"eventCategory": "Administrative", "entity": %q, "message": %q, "statusCode": "OK",
"serviceRequestId": null, "hierarchy": "`+tenant+`/platform/production/%s"}, "tenantId": "`+tenant+`"},`,
			from.Add(time.Duration(i)*time.Millisecond).UTC().Format("2006-01-02T15:04:05.0000000Z"), strings.ToUpper(id), strings.ToUpper(kind+"/write"),
			result, signature, operation, id, kind+"/write", armstub.Subscription, id, kind+"/write", armstub.Subscription)
	}
	message.Truncate(message.Len() - 1)
	return append(message.Bytes(), "]}"...)
}
