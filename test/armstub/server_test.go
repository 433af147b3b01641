package armstub_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/watcherd/watcherd/test/armstub"
)

func TestRefusesWhatAzureWould(t *testing.T) {
	stub := armstub.Start(t)
	certificate, err := os.ReadFile(stub.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	tokenFor := func(audience string) string {
		response, err := client.PostForm(stub.URL+"/"+armstub.TenantID+"/oauth2/v2.0/token", url.Values{
			"grant_type": {"client_credentials"}, "client_id": {armstub.ClientID}, "client_secret": {armstub.ClientSecret}, "scope": {audience + "/.default"},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var answer struct {
			Token string `json:"access_token"`
		}
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			t.Fatal(err)
		}
		return answer.Token
	}
	app := armstub.ContainerApp{Meta: armstub.Meta{Group: "shop", Name: "api"}}
	stub.Put(app)
	good, current := tokenFor(stub.URL), "?api-version=2025-01-01"
	for _, test := range []struct {
		path, token string
		status      int
	}{
		{app.ID() + current, good, 200},
		{app.ID() + current, "", 401},
		{app.ID() + current, tokenFor("api://another"), 401},
		{app.ID(), good, 400},
		{app.ID() + "?api-version=2025-03-01", good, 400},
		{app.ID() + "2/revisions" + current, good, 404},
		{"/subscriptions/" + armstub.Subscription + "/providers/Microsoft.Insights/eventtypes/management/values?api-version=2015-04-01", good, 400},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, stub.URL+test.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+test.token)
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != test.status {
			t.Errorf("%s: got %d, want %d", test.path, response.StatusCode, test.status)
		}
	}
}
