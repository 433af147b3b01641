package azure

import (
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

const activityLogType = "Microsoft.Insights/eventtypes/values"

// Kinds lists the ARM types that are read, with their children, and what is read to find and explain them.
func Kinds() []model.Kind {
	var kinds []model.Kind
	for _, k := range append(translate.Kinds(), translate.GenericKind()) {
		kinds = append(kinds, k.Describe()...)
	}
	for _, evidence := range []string{providersType, subscriptionsType, exportsType, activityLogType} {
		kinds = append(kinds, model.Kind{Provider: "azure", Type: evidence, Depth: model.DepthEvidence, Permissions: []string{evidence + "/read"}})
	}
	return kinds
}
