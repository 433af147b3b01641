package azure

import (
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

const activityLogType = "Microsoft.Insights/eventtypes/values"

// Kinds lists the ARM types that are read, with their children, and the activity log.
func Kinds() []model.Kind {
	var kinds []model.Kind
	for _, k := range translate.Kinds() {
		kinds = append(kinds, k.Describe()...)
	}
	return append(kinds, model.Kind{Provider: "azure", Type: activityLogType, Depth: model.DepthEvidence, Permissions: []string{activityLogType + "/read"}})
}
