package translate

import "github.com/watcherd/watcherd/model"

func vaultKind() *Kind {
	return &Kind{
		Type:       "Microsoft.KeyVault/vaults",
		APIVersion: "2023-07-01",
		noun:       "Key Vault",
		empty:      func() properties { return &vault{} },
		parts:      []partList{{noun: "access policy", path: "accessPolicies", key: "objectId"}},
	}
}

type vault struct {
	provisioned
	UsesRoles bool `json:"enableRbacAuthorization,omitempty"`
}

func (v *vault) describe(_ *node, r *model.Resource) {
	if v.UsesRoles {
		r.Parts = nil // Its access policies grant nothing.
	}
}
