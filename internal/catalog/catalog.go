// Package catalog joins the providers' lists of kinds. A kind is declared
// beside its translator, and nothing is declared here.
package catalog

import (
	"slices"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/atlas"
	"github.com/watcherd/watcherd/sources/aws"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// All lists every kind that watcherd reads, provider by provider.
func All() []model.Kind {
	var kubernetes []model.Kind
	for _, k := range translate.Kinds() {
		kubernetes = append(kubernetes, k.Describe())
	}
	return slices.Concat(kubernetes, azure.Kinds(), aws.Kinds(), atlas.Kinds())
}
