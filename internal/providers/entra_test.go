package providers_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/test/armstub"
)

func TestSigningInToACluster(t *testing.T) {
	const (
		aks = "6dae42f8-4368-4678-94ff-3960e28e3630"
		// An unsigned token that ends in 2100.
		idToken = "e30.eyJleHAiOjQxMDI0NDQ4MDB9.x"
	)
	plugin := func(args string) string {
		return `{exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: kubelogin, args: [get-token, ` + args + `]}}`
	}
	t.Setenv("PATH", t.TempDir())
	for name, c := range map[string]struct{ user, credential, secret, presents, fails string }{
		"asked for":          {user: "{token: stale}", credential: "azure", presents: aks},
		"not asked for":      {user: "{token: own}", presents: "own"},
		"kubelogin missing":  {user: plugin("--login, devicecode, --server-id, " + aks), presents: aks},
		"own application":    {user: plugin("--server-id=api-app"), presents: "api-app"},
		"dropped provider":   {user: "{auth-provider: {name: azure, config: {apiserver-id: old-app}}}", presents: "old-app"},
		"the OIDC kubelogin": {user: plugin("--oidc-client-id=x"), fails: "kubelogin not found"},
		"wrong secret":       {user: "{}", credential: "azure", secret: "mistyped", fails: `cannot sign in with the Azure credential "client_secret"`},
		"oidc": {
			user:     "{auth-provider: {name: oidc, config: {idp-issuer-url: 'https://127.0.0.1:1', client-id: x, id-token: " + idToken + "}}}",
			presents: idToken,
		},
	} {
		t.Run(name, func(t *testing.T) {
			entra := armstub.Start(t)
			var tokens sync.Map
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				tokens.Store(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), true)
				w.WriteHeader(http.StatusForbidden)
			}))
			server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
			server.StartTLS()
			defer server.Close()
			kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
			if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `# YAML
{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: u, user: %s}], kind: Config}`, server.URL, c.user), 0o600); err != nil {
				t.Fatal(err)
			}
			var o providers.Options
			o.Config.Sources.Azure = &config.Azure{
				Credential: "client_secret", TenantID: armstub.TenantID, ClientID: armstub.ClientID,
				ClientSecret: config.Secret(cmp.Or(c.secret, armstub.ClientSecret)), AuthorityHost: entra.URL, CAFile: entra.CAFile,
			}
			source, err := providers.OpenCluster(config.Kubernetes{Kubeconfig: kubeconfig, Credential: c.credential}, o)
			if err != nil {
				t.Fatal(err)
			}
			checks := fmt.Sprint(source.Probe(t.Context()))
			var presented []string
			for token := range tokens.Range {
				presented = append(presented, cmp.Or(entra.Audience(token.(string)), token.(string)))
			}
			if strings.Join(presented, " ") != c.presents || !strings.Contains(checks, c.fails) || strings.Contains(checks, "mistyped") {
				t.Errorf("presented %q, and the probe says %s", presented, checks)
			}
		})
	}
}
