package azure

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// renewBefore is how long before its end a token is replaced.
const renewBefore = 5 * time.Minute

// Tokens signs in with the identity in o, for something other than ARM. The function that it
// returns gives a valid token for the application with that id. Tokens itself makes no request.
func Tokens(o Options, application string) (func(context.Context) (string, error), error) {
	cloud, _, err := o.cloud()
	if err != nil {
		return nil, err
	}
	transport, err := o.transport()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(o.Credential, "default")
	credential, err := o.credential(cloud, transport)
	if err != nil {
		return nil, fmt.Errorf("the Azure credential %q: %w", name, err)
	}
	// The CLI's credential keeps no token, and would run `az` for each request.
	var mu sync.Mutex
	var token azcore.AccessToken
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Until(token.ExpiresOn) > renewBefore {
			return token.Token, nil
		}
		next, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{application + "/.default"}})
		if err == nil {
			token = next
		} else if time.Now().After(token.ExpiresOn) {
			return "", fmt.Errorf("cannot sign in with the Azure credential %q: %s", name, o.explain(err))
		}
		return token.Token, nil
	}, nil
}
