package translate

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const (
	fluxSourceGroup   = "source.toolkit.fluxcd.io"
	kindHelmChart     = "HelmChart." + fluxSourceGroup
	kindOCIRepository = "OCIRepository." + fluxSourceGroup
)

type fluxSourceObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		fluxSpec
		URL       string        `json:"url"`
		Type      string        `json:"type"`
		SourceRef fluxReference `json:"sourceRef"`
	} `json:"spec"`
	Status struct {
		fluxStatus
		Artifact struct {
			Revision       string      `json:"revision"`
			LastUpdateTime metav1.Time `json:"lastUpdateTime"`
		} `json:"artifact"`
	} `json:"status"`
}

// fluxSource is a repository, bucket or chart that Flux fetches.
type fluxSource struct {
	fluxState
	url, revision string
	fetched       instant
	// from is a chart's repository.
	from ref
	// static is set on a Helm repository in an OCI registry, which has nothing to fetch and no status.
	static bool
}

func fluxSourceKind(name, resource string) *Kind {
	return &Kind{
		Name: name, APIVersion: fluxSourceGroup + "/v1", Resource: resource, Custom: true, OlderVersions: []string{"v1beta2"},
		fields: fluxFields(under("spec", "url", "type", "sourceRef.kind", "sourceRef.name"), under("status.artifact", "revision", "lastUpdateTime")),
		reader: readerOf[fluxSourceObject]{
			record: readFluxSource,
			clean: func(o *fluxSourceObject) {
				o.Spec.URL = repositoryURL(o.Spec.URL)
				o.Status.clean()
			},
		},
		judge: judgeFluxSource,
	}
}

func (r fluxReference) source(namespace string) ref {
	if r.Name == "" {
		return ref{}
	}
	return ref{shared(r.Kind + "." + fluxSourceGroup), cmp.Or(r.Namespace, namespace), r.Name}
}

func readFluxSource(o *fluxSourceObject) record {
	return &fluxSource{
		fluxState: readFlux("", &o.ObjectMeta, o.Spec.fluxSpec, o.Status.fluxStatus),
		url:       repositoryURL(o.Spec.URL), from: o.Spec.SourceRef.source(o.Namespace), static: o.Spec.Type == "oci",
		revision: o.Status.Artifact.Revision, fetched: instantOf(o.Status.Artifact.LastUpdateTime),
	}
}

func (*fluxSource) topics(ref) []topic { return nil }

func (f *fluxSource) carryOver(previous record) { f.keepFailure(previous.(*fluxSource).flux()) }

func judgeFluxSource(v *view, at ref) *model.Resource {
	f, ok := get[*fluxSource](v, at)
	if !ok || f.static {
		return nil
	}
	r := f.resource(v, at)
	var s syncState
	f.assess(v, r, &s, ref{})
	if s.problem == nil && f.behind {
		s.neverAttempted("source-controller", "its latest spec")
	}
	if s.failing && f.url != "" {
		s.problem.Failing = model.Evidence{Kind: "repository", Name: f.url}
	}
	if f.from.name != "" {
		r.DependsOn = []string{v.id(f.from)}
	}
	r.Condition = s.condition()
	return r
}
