package translate

import (
	"cmp"
	"encoding/json"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
)

const genericNoun = "Azure resource"

// GenericKind stands for every type that is not declared. Its Type is that of the listing of all resources.
func GenericKind() *Kind {
	return &Kind{
		Type:       "Microsoft.Resources/subscriptions/resources",
		APIVersion: "2021-04-01",
		noun:       genericNoun,
		empty:      func() properties { return &generic{} },
		sampled:    true,
	}
}

// generic is all that is kept of a body of unknown shape, any other part of which may be secret.
type generic struct {
	provisioned
	Error model.Cause `json:"error,omitzero"`
}

// UnmarshalJSON takes any shape, and looks for a reason where providers put one.
func (g *generic) UnmarshalJSON(data []byte) error {
	var found struct {
		provisioned
		Error, ProvisioningError, ProvisioningErrors, DeploymentErrors json.RawMessage
		Status                                                         struct{ Error, ProvisioningError json.RawMessage }
	}
	_ = json.Unmarshal(data, &found) // A field of another shape is left empty.
	if g.provisioned = found.provisioned; !g.failed() {
		return nil
	}
	for _, text := range []json.RawMessage{
		found.ProvisioningError, found.Status.ProvisioningError, found.Error, found.Status.Error, found.ProvisioningErrors, found.DeploymentErrors,
	} {
		g.Error = cmp.Or(g.Error, activitylog.Reason(text))
	}
	return nil
}

func (g *generic) reason() model.Cause { return g.Error }

func (g *generic) hidden(*node) bool { return g.State == "" }

func (*generic) describe(n *node, r *model.Resource) {
	r.JudgedBy, r.Link = model.DepthConvention, n.translator.portal+"/#resource"+n.ID.Path()
	if n.ID.isRoot() && is(n.ID.Type(), "Microsoft.Network/networkInterfaces", "Microsoft.Compute/virtualMachineScaleSets") {
		r.Aliases = append(r.Aliases, machineOwner(n.ID))
	}
}
