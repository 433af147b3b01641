package azure

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

type countingCredential struct{ signIns int }

func (c *countingCredential) GetToken(_ context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	c.signIns++
	return azcore.AccessToken{Token: request.Scopes[0], ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func TestSubscriptionsShareOneSignInForEachScope(t *testing.T) {
	counter := &countingCredential{}
	credential := shared(counter)
	var asking sync.WaitGroup
	for i := range 200 {
		asking.Go(func() {
			scope := []string{"arm", "hub"}[i%2]
			if token, err := credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{scope}}); err != nil || token.Token != scope {
				t.Errorf("got %q for %s: %v", token.Token, scope, err)
			}
		})
	}
	asking.Wait()
	_, _ = credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{"arm"}, Claims: "a challenge"})
	if counter.signIns != 3 {
		t.Errorf("%d sign-ins", counter.signIns)
	}
}
