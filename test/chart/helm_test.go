// Package chart tests what is under deploy/: the Helm chart, on a real control
// plane too, and the Terraform module that makes its Azure values.
package chart

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/watcherd/watcherd/test/binary"
)

const (
	chartDir = "../../deploy/helm/watcherd"
	image    = "--set=image.repository=registry.example.com/watcherd"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// try runs a program with none of the user's clusters, accounts or settings. Its error has what went to standard error.
func try(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	binary.Require(t, program)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1"}
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(exit.Stderr))
	}
	return string(output), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := try(t, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%.4000s", program, strings.Join(args, " "), err, output)
	}
	return output
}

// values is the flag that passes some YAML to helm.
func values(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return "--values=" + path
}

func example(name string) string { return "--values=testdata/" + name + ".yaml" }

// manifest is the objects of a release.
type manifest []unstructured.Unstructured

func render(t *testing.T, args ...string) manifest {
	t.Helper()
	return parse(t, run(t, "helm", append([]string{"template", "watcherd", chartDir, "--namespace=ops", image}, args...)...))
}

func parse(t *testing.T, text string) (m manifest) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return m
		}
		must(t, err)
		if object.Object != nil {
			m = append(m, object)
		}
	}
}

// all returns the objects of a kind. A field that T lacks fails the test.
func all[T any](t *testing.T, m manifest, kind string) (objects []T) {
	t.Helper()
	for _, object := range m {
		if object.GetKind() == kind {
			var typed T
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true))
			objects = append(objects, typed)
		}
	}
	return objects
}

func only[T any](t *testing.T, m manifest, kind string) T {
	t.Helper()
	objects := all[T](t, m, kind)
	if len(objects) != 1 {
		t.Fatalf("want one %s, got %d", kind, len(objects))
	}
	return objects[0]
}

func (m manifest) pod(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	return only[appsv1.Deployment](t, m, "Deployment").Spec.Template
}
