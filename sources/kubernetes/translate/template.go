package translate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// template is what is kept of a pod or a pod template. It is comparable, so that pods can share one.
type template struct {
	labels labelSet
	// images is a line "container=image" for each container, init containers last.
	images labelSet
	// ports holds the names of the ports, each followed by a space.
	ports string
}

func podSpecFields(prefix string) []string {
	container := []string{"name", "image", "ports.name", "restartPolicy"}
	return slices.Concat(under(prefix+".containers", container...), under(prefix+".initContainers", container...))
}

func templateFields() []string {
	return append(podSpecFields("spec.template.spec"), "spec.template.metadata.labels.*")
}

func readTemplate(labels map[string]string, spec *corev1.PodSpec) template {
	var images, ports strings.Builder
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			c := &containers[i]
			images.WriteString(c.Name + "=" + c.Image + "\n")
			for _, port := range c.Ports {
				if port.Name != "" {
					ports.WriteString(port.Name + " ")
				}
			}
		}
	}
	return template{labels: newLabelSet(labels), images: labelSet(images.String()), ports: ports.String()}
}

func (t template) hasPort(name string) bool { return slices.Contains(strings.Fields(t.ports), name) }

// imageName names a version by one image: the first that differs in the other version, or else the first.
func imageName(images, other labelSet) string {
	var chosen string
	for container, image := range images.all() {
		if theirs, ok := other.lookup(container); ok && theirs != image {
			return shortImage(image)
		}
		if chosen == "" {
			chosen = image
		}
	}
	return shortImage(chosen)
}

func shortImage(image string) string {
	name, digest, pinned := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if pinned {
		const shown = len("sha256:") + 12
		return name + "@" + digest[:min(shown, len(digest))]
	}
	return name
}
