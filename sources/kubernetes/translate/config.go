package translate

import (
	"bytes"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const (
	kindConfigMap = "ConfigMap"

	// configPrefix begins the settings that name what a template uses: "!ConfigMap/app". It sorts before all others.
	configPrefix = "!"

	// sameDeploySeconds is how long after a workload one deploy may write its ConfigMaps.
	sameDeploySeconds = 10
)

// config is a ConfigMap or a Secret, of which only the metadata is read.
type config struct{ write write }

func (*config) topics(ref) []topic { return nil }

func configMapKind() *Kind {
	return &Kind{
		Name: kindConfigMap, APIVersion: "v1", Resource: "configmaps", MetadataOnly: true, OnlyCauses: true,
		fields: configFields(), reader: readerOf[metav1.PartialObjectMetadata]{record: readConfig},
	}
}

func configFields() []string {
	return under("metadata.managedFields.fieldsV1", "f:data", "f:binaryData", "f:stringData")
}

func readConfig(m *metav1.PartialObjectMetadata) record {
	last := lastWrite(&m.ObjectMeta, func(field metav1.ManagedFieldsEntry) bool {
		return field.FieldsV1 != nil && slices.ContainsFunc([]string{`"f:data"`, `"f:binaryData"`, `"f:stringData"`}, func(key string) bool {
			return bytes.Contains(field.FieldsV1.GetRawBytes(), []byte(key))
		})
	})
	if last.at == 0 {
		return nil
	}
	return &config{last}
}

// addConfigs lists the ConfigMaps and Secrets that a pod reads.
func (l settingList) addConfigs(spec *corev1.PodSpec) {
	use := func(kind, name string) { l[configPrefix+kind+"/"+name] = hidden }
	for _, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		for _, from := range c.EnvFrom {
			if from.ConfigMapRef != nil {
				use(kindConfigMap, from.ConfigMapRef.Name)
			} else if from.SecretRef != nil {
				use(kindSecret, from.SecretRef.Name)
			}
		}
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				use(kindConfigMap, from.ConfigMapKeyRef.Name)
			} else if from != nil && from.SecretKeyRef != nil {
				use(kindSecret, from.SecretKeyRef.Name)
			}
		}
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.ConfigMap != nil:
			use(kindConfigMap, volume.ConfigMap.Name)
		case volume.Secret != nil:
			use(kindSecret, volume.Secret.SecretName)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					use(kindConfigMap, source.ConfigMap.Name)
				} else if source.Secret != nil {
					use(kindSecret, source.Secret.Name)
				}
			}
		}
	}
}

// configWrites returns the writes to what the workload's pods use, since a time. The latest is first.
// proven is set if the template is known to have worked.
func (v *view) configWrites(at ref, w *workloadSpec, a *assessment, since instant, proven bool) (writes []model.ConfigWrite) {
	for key := range w.settings.text().all() {
		used, ok := strings.CutPrefix(key, configPrefix)
		if !ok {
			break
		}
		kind, name, _ := strings.Cut(used, "/")
		object := ref{kind, at.namespace, name}
		c, ok := get[*config](v, object)
		if !ok || since == 0 || c.write.at <= since+sameDeploySeconds {
			continue
		}
		what := kind + " " + name
		found := model.ConfigWrite{Reconciled: gitOpsName.MatchString(c.write.manager)}
		found.Write = model.Attribution{
			Actor: c.write.manager, Operation: c.write.operation + " of " + what, Reported: model.Succeeded, Time: c.write.at.time(),
			Object: v.id(object), Diff: &model.Diff{{Field: what}},
		}
		var failing, cleared bool
		for _, p := range groupedPodsOf(v, a.instances.owner, podSelection{divide: c.write.at}) {
			// A pod that has not run for want of a node or an image has read nothing.
			failing = failing || p.is.unready() && !v.onUnsettledNode(p.is) && (p.is.began || p.is.trouble != nil && p.is.trouble.code == codeConfig)
			cleared = cleared || p.is.created >= c.write.at && p.is.serving()
		}
		found.Suspect = proven && failing && !cleared
		found.Undo = v.helmRollback(w.release, c.write.manager, c.write.at)
		writes = append(writes, found)
	}
	slices.SortStableFunc(writes, func(a, b model.ConfigWrite) int { return b.Write.Time.Compare(a.Write.Time) })
	return writes
}
