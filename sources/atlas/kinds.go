package atlas

import "github.com/watcherd/watcherd/model"

const endpointKind = "Atlas private endpoint"

// Kinds lists what is read of a project.
func Kinds() []model.Kind {
	return []model.Kind{{
		Provider: "atlas", Type: "privateEndpoint", Name: endpointKind, Depth: model.DepthTranslator,
		Permissions: []string{"Project Read Only"},
	}}
}
