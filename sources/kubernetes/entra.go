package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for auth-provider: oidc
	"k8s.io/client-go/rest"
)

// aksApplication is the id that every AKS cluster with managed Entra sign-in takes tokens for.
const aksApplication = "6dae42f8-4368-4678-94ff-3960e28e3630"

// signIn puts the Azure credential in place of the kubeconfig's user, if the options
// ask for that or the kubeconfig signs in to Entra in a way that cannot work here.
func (o Options) signIn(config *rest.Config) error {
	application, stranded := entraApplication(config)
	if o.EntraTokens == nil || !o.Entra && !stranded {
		return nil
	}
	if !rest.IsConfigTransportTLS(*config) {
		return errors.New("the Azure credential is sent only to an https:// server")
	}
	token, err := o.EntraTokens(cmp.Or(application, aksApplication))
	if err != nil {
		return fmt.Errorf("cannot sign in to the cluster: %w", err)
	}
	*config = *rest.AnonymousClientConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bearer{token, next} })
	return nil
}

// entraApplication returns the application that a kubeconfig signs in to. It is
// stranded if that needs a missing kubelogin, or the provider that client-go has dropped.
func entraApplication(config *rest.Config) (id string, stranded bool) {
	if provider := config.AuthProvider; provider != nil && provider.Name == "azure" {
		return provider.Config["apiserver-id"], true
	}
	plugin := config.ExecProvider
	if plugin == nil || strings.TrimSuffix(filepath.Base(plugin.Command), ".exe") != "kubelogin" {
		return "", false
	}
	// A plugin for OIDC has the same name, and no such flag.
	words := strings.Fields(strings.ReplaceAll(strings.Join(plugin.Args, " "), "=", " "))
	i := slices.Index(words, "--server-id")
	if i < 0 || i == len(words)-1 {
		return "", false
	}
	_, err := exec.LookPath(plugin.Command)
	return words[i+1], err != nil
}

type bearer struct {
	token func(context.Context) (string, error)
	next  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	// A redirect may lead to another host, which must not get the token.
	if r.Response != nil {
		return b.next.RoundTrip(r)
	}
	token, err := b.token(r.Context())
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return b.next.RoundTrip(r)
}
