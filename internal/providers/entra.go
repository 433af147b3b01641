package providers

import (
	"context"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/sources/azure"
)

// entraTokens lets a cluster sign in as the Azure source does, or with the default credential if there is none.
func entraTokens(c *config.Azure) func(application string) (func(context.Context) (string, error), error) {
	var identity azure.Options
	if c != nil {
		identity = azure.Options{
			Credential: c.Credential, TenantID: c.TenantID, ClientID: c.ClientID, ClientSecret: string(c.ClientSecret),
			Cloud: c.Cloud, AuthorityHost: c.AuthorityHost, CAFile: c.CAFile,
		}
	}
	return func(application string) (func(context.Context) (string, error), error) {
		return azure.Tokens(identity, application)
	}
}
