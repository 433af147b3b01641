package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// Object names an object as a manifest or kubectl does. Kind may be in any case.
type Object struct {
	Group, Kind, Namespace, Name string
	// GenerateName stands for the Name in a manifest that leaves it to the server.
	GenerateName string
}

// manifest is an object, or a list of them.
type manifest struct {
	APIVersion, Kind string
	Metadata         struct{ Namespace, Name, GenerateName string }
	Items            []manifest
}

func (m manifest) objects() (objects []Object) {
	if meta := m.Metadata; meta.Name+meta.GenerateName != "" {
		return []Object{{schema.FromAPIVersionAndKind(m.APIVersion, m.Kind).Group, m.Kind, meta.Namespace, meta.Name, meta.GenerateName}}
	}
	for _, item := range m.Items {
		objects = append(objects, item.objects()...)
	}
	return objects
}

// ParseManifests returns the objects in a stream of YAML or JSON documents.
func ParseManifests(text []byte) (objects []Object, err error) {
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); ; {
		var m manifest
		if err := decoder.Decode(&m); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			// The parser's message may quote a Secret.
			return nil, errors.New("a manifest cannot be parsed")
		}
		objects = append(objects, m.objects()...)
	}
}

// Found is what [Source.LookUp] learns of an object.
type Found struct {
	// Object has its kind as findings give it, and no namespace if the kind has none.
	Object
	ID string
	// Judged is set if the source makes resources of the kind, and Skipped if it would but for its options.
	Judged, Skipped bool
	// Custom is set unless the kind is Kubernetes' own.
	Custom bool
	// Absent and Forbidden are the server's answers, and Err is any other failure.
	Absent, Forbidden bool
	Err               error
	// Scheduled is set if a CronJob owns it.
	Scheduled bool
	// Written is the time of the last write, other than to its status.
	Created, Written time.Time

	version string
}

// LookUp asks for the metadata of each object. An error concerns them all.
func (s *Source) LookUp(ctx context.Context, objects []Object) ([]Found, error) {
	served, err := s.clients.discover(ctx, served{}, true)
	if err != nil {
		return nil, err
	}
	names := map[schema.GroupKind]schema.GroupKind{}
	for name := range served.kinds {
		names[schema.GroupKind{Group: name.Group, Kind: strings.ToLower(name.Kind)}] = name
	}
	read := s.options.customKinds(served, translate.NewWithRules(translate.Options{}, s.options.Rules).Declare)
	builtIn, _, skipped := s.options.kinds()
	for _, k := range builtIn {
		if !k.Helm && k.Describe().Name != "" {
			read[k.Key()] = k
		}
	}
	all := make([]Found, len(objects))
	var group errgroup.Group
	group.SetLimit(triedAtOnce)
	for i, o := range objects {
		f := &all[i]
		name, known := names[schema.GroupKind{Group: o.Group, Kind: strings.ToLower(o.Kind)}]
		kind := served.kinds[name]
		name.Kind = cmp.Or(name.Kind, o.Kind)
		if o.Kind = translate.KindKey(o.Group+"/v1", name.Kind); kind.clusterWide {
			o.Namespace = ""
		}
		f.Object, f.ID = o, s.Scope()+"/"+cmp.Or(o.Namespace, "-")+"/"+strings.ToLower(o.Kind)+"/"+o.Name
		_, f.Judged = read[o.Kind]
		f.Custom = o.Kind != name.Kind || f.Judged && read[o.Kind].Custom
		f.Skipped = !f.Judged && (f.Custom || slices.Contains(skipped, o.Kind))
		if !known {
			f.Skipped = true
			continue
		}
		group.Go(func() error {
			s.get(ctx, name.WithVersion(kind.versions[0]).GroupVersion().WithResource(kind.resource), f)
			return nil
		})
	}
	return all, group.Wait()
}

func (s *Source) get(ctx context.Context, resource schema.GroupVersionResource, f *Found) {
	object, err := s.clients.metadata.Resource(resource).Namespace(f.Namespace).Get(ctx, f.Name, metav1.GetOptions{})
	if err != nil {
		if f.Absent, f.Forbidden = apierrors.IsNotFound(err), apierrors.IsForbidden(err); !f.Absent && !f.Forbidden {
			f.Err = fmt.Errorf("it cannot be read: %w", err)
		}
		return
	}
	f.Created, f.Written, f.version = object.CreationTimestamp.Time, object.CreationTimestamp.Time, object.ResourceVersion
	f.Scheduled = slices.ContainsFunc(object.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "CronJob" })
	for _, write := range object.ManagedFields {
		if write.Subresource == "" && write.Time != nil && write.Time.After(f.Written) {
			f.Written = write.Time.Time
		}
	}
}
