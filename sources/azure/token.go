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

// sharedCredential keeps tokens. The CLI's credential keeps none, and would run `az` for each subscription in turn.
type sharedCredential struct {
	azcore.TokenCredential

	mu sync.Mutex
	// last is by scope.
	last map[string]signIn
}

type signIn struct {
	token azcore.AccessToken
	err   error
	at    time.Time
}

func shared(credential azcore.TokenCredential) *sharedCredential {
	return &sharedCredential{TokenCredential: credential, last: map[string]signIn{}}
}

// GetToken gives those who waited for a sign-in its result, even a failure.
func (c *sharedCredential) GetToken(ctx context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	asked, key := time.Now(), fmt.Sprint(request.Scopes, request.TenantID, request.EnableCAE)
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.last[key]
	// Claims mean that Azure has turned the last token down.
	if request.Claims != "" || time.Until(last.token.ExpiresOn) < renewBefore && last.at.Before(asked) {
		token, err := c.TokenCredential.GetToken(ctx, request)
		if err != nil {
			// The SDK's error reads its response when it is printed, so it is printed once, before it is shared.
			err = fmt.Errorf("%w", err)
		}
		if last.err = err; err == nil || request.Claims != "" {
			last.token = token
		}
		if ctx.Err() == nil {
			last.at = time.Now()
		}
		c.last[key] = last
	}
	if time.Now().Before(last.token.ExpiresOn) {
		return last.token, nil
	}
	return last.token, last.err
}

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
	credential = shared(credential)
	return func(ctx context.Context) (string, error) {
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{application + "/.default"}})
		if err != nil {
			return "", fmt.Errorf("cannot sign in with the Azure credential %q: %s", name, o.explain(err))
		}
		return token.Token, nil
	}, nil
}
