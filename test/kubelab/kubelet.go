package kubelab

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SetLog says what containers with an image have printed. One that crashes has printed it in its previous run.
func (l *Lab) SetLog(image, text string) { l.logs.Store(image, text) }

// startKubelet serves the kubelet's log endpoint for every node. The API server calls it for pods/log.
func (l *Lab) startKubelet(t testing.TB) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", l.serveLog)
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	l.kubeletPort = int32(server.Listener.Addr().(*net.TCPAddr).Port)
}

func (l *Lab) serveLog(w http.ResponseWriter, r *http.Request) {
	pod, err := l.Client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	name, statuses := r.PathValue("container"), pod.Status.ContainerStatuses
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name })
	if i < 0 || r.FormValue("previous") == "true" && statuses[i].LastTerminationState.Terminated == nil {
		http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", name, pod.Name), http.StatusBadRequest)
		return
	}
	stored, _ := l.logs.Load(statuses[i].Image)
	text, _ := stored.(string)
	lines := slices.Collect(strings.Lines(text))
	if tail, err := strconv.Atoi(r.FormValue("tailLines")); err == nil {
		lines = lines[max(len(lines)-tail, 0):]
	}
	_, _ = io.WriteString(w, strings.Join(lines, ""))
}
