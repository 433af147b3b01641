package kubernetes

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/publish"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	// askedLines is more than are kept, since some are blank and a secret's label may come on an earlier one.
	askedLines = 3 * model.MaxLogLines
	// readOfLine is far more than a finding shows, so a secret is redacted before it is cut.
	readOfLine = 4096
	// shortestValue keeps settings such as "true" and "8080" from being taken for secrets.
	shortestValue = 8
	// unretrievable is what a kubelet sends, with status 200, in place of a log that it has lost.
	unretrievable = "unable to retrieve container logs for "
)

// Logs returns the last lines of a [model.Problem.Container]'s failed run and then its termination
// message, redacted. If the log cannot be read, it returns the message alone, with the error.
func (s *Source) Logs(ctx context.Context, container string) ([]string, error) {
	path := strings.Split(container, "/")
	if len(path) != 3 {
		return nil, fmt.Errorf("%q is not NAMESPACE/POD/CONTAINER", container)
	}
	pod, err := s.clients.pod(ctx, path[0], path[1])
	if pod == nil {
		return nil, err
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(statuses, func(c corev1.ContainerStatus) bool {
		return c.Name == path[2] || path[2] == "" && !c.Ready && c.State.Running != nil
	})
	if i < 0 {
		return nil, nil
	}
	status := statuses[i]
	ended, previous := status.State.Terminated, false
	if ended == nil && path[2] != "" {
		ended = status.LastTerminationState.Terminated
		previous = ended != nil
	}
	lines, err := s.clients.lastLines(ctx, pod, status.Name, previous)
	if ended != nil {
		lines = withMessage(lines, ended.Message)
	}
	lines = withoutSecrets(lines, settingsOf(pod))
	return lines[max(len(lines)-model.MaxLogLines, 0):], err
}

// pod lists, since the role has no get, and in JSON, since protobuf is trimmed as it is decoded. It is nil if the pod is gone.
func (c *clients) pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	result := c.pods(namespace).Param("fieldSelector", "metadata.name="+name).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	var list corev1.PodList
	if err := json.Unmarshal(body, &list); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}

func (c *clients) pods(namespace string) *rest.Request {
	return c.typed.Get().AbsPath(apiPath(corev1.SchemeGroupVersion)).Namespace(namespace).Resource("pods")
}

// lastLines does not use limitBytes, which would cut off the newest lines. It drops the ends of long ones instead.
func (c *clients) lastLines(ctx context.Context, pod *corev1.Pod, container string, previous bool) (lines []string, err error) {
	stream, err := c.pods(pod.Namespace).Name(pod.Name).SubResource("log").Param("container", container).
		Param("previous", strconv.FormatBool(previous)).Param("tailLines", strconv.Itoa(askedLines)).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	reader := bufio.NewReaderSize(stream, readOfLine)
	for continued := false; ; {
		piece, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		if line := tidy(string(piece)); !continued && line != "" && !strings.HasPrefix(line, unretrievable) {
			lines = append(lines[max(len(lines)-askedLines, 0):], line)
		}
		continued = more
	}
}

func tidy(line string) string {
	return strings.TrimRight(strings.ReplaceAll(line, "\t", "  "), " \r\n")
}

// withMessage adds a termination message, unless it only repeats the log's end, as with FallbackToLogsOnError.
func withMessage(lines []string, message string) []string {
	var more []string
	for line := range strings.Lines(message) {
		if line = tidy(line); line != "" {
			more = append(more, line)
		}
	}
	if len(more) == 0 || len(lines) > 0 && lines[len(lines)-1] == more[len(more)-1] {
		return lines
	}
	// The kubelet keeps the end of a long message, which may begin inside a secret.
	const cutAt = 2000
	if len(message) >= cutAt && len(more) > 1 {
		more = more[1:]
	}
	return append(lines, more...)
}

// settingsOf maps what the pod's own spec shows may be secret, even where no label gives it away, to what stands in for it:
// a variable's value to its name, and the secrets inside values and arguments to REDACTED.
func settingsOf(pod *corev1.Pod) map[string]string {
	hidden := map[string]string{}
	hideSecretsOf := func(text string) {
		left := redact.Text(text)
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n=:;@&\"'", r) }) {
			if len(word) >= shortestValue && !strings.Contains(left, word) {
				hidden[word] = cmp.Or(hidden[word], "REDACTED")
			}
		}
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		hideSecretsOf(strings.Join(slices.Concat(c.Command, c.Args), " "))
		for _, variable := range c.Env {
			hideSecretsOf(variable.Value)
			for line := range strings.Lines(variable.Value) {
				if line = strings.TrimSpace(tidy(line)); len(line) >= shortestValue {
					hidden[line] = "$" + variable.Name
				}
			}
		}
	}
	return hidden
}

func withoutSecrets(lines []string, hidden map[string]string) []string {
	// A value such as "password" waits until after redaction, which needs it as a label.
	var before, after []string
	// The longest goes first, so that a value which holds another is replaced whole.
	for _, value := range slices.SortedFunc(maps.Keys(hidden), func(a, b string) int { return len(b) - len(a) }) {
		if redact.Text(value) == value && redact.Text(value+"=x") != value+"=x" {
			after = append(after, value, hidden[value])
		} else {
			before = append(before, value, hidden[value])
		}
	}
	return replaceIn(redact.Lines(replaceIn(lines, before)), after)
}

func replaceIn(lines, pairs []string) []string {
	replacer := strings.NewReplacer(pairs...)
	for i := range lines {
		lines[i] = replacer.Replace(lines[i])
	}
	return lines
}

// probeLogs asks for the log of a pod that is not there. RBAC answers before the pod is looked for.
func (s *Source) probeLogs(ctx context.Context) model.Check {
	check := model.Check{Subject: s.Scope(), What: "logs"}
	namespaces := s.options.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	var denials []Denial
	for _, namespace := range namespaces {
		err := s.clients.pods(cmp.Or(namespace, metav1.NamespaceDefault)).Name("watcherd-probe").SubResource("log").Do(ctx).Error()
		if apierrors.IsForbidden(err) {
			d := Denial{Resource: "pods/log", Namespace: namespace}
			if match := deniedUser.FindStringSubmatch(err.Error()); match != nil {
				d.user = match[1]
			}
			denials = append(denials, d)
		} else if err != nil && !apierrors.IsNotFound(err) {
			return check.Warned(publish.Reason(err), s.kubectl("auth", "can-i", "get", "pods", "--subresource=log"))
		}
	}
	if len(denials) > 0 {
		return check.Warned("evidence.logs is on, but "+cmp.Or(denials[0].user, "the account")+
			" may not get pods/log, so findings have only termination messages", grant("get", denials))
	}
	return check.Passed("may read containers' logs")
}
