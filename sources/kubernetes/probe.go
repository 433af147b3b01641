package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/publish"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// Denial is a kind that RBAC does not let the source list and watch.
type Denial struct {
	// Resource is as kubectl names it: "deployments.apps".
	Resource string
	// Namespace is empty if the kind was asked for in the whole cluster.
	Namespace string
	// Needed is set if a fault in a namespace can go unseen without the kind. The others
	// add causes, or faults of the cluster itself. Helm is set for Helm's Secrets.
	Needed, Helm bool

	optional bool
	user     string
}

// Denials tries each kind as [Source.Run] would read it, but for the optional ones. An error concerns the whole cluster.
func (s *Source) Denials(ctx context.Context) ([]Denial, error) {
	t, err := s.tryKinds(ctx, false)
	return t.denials, err
}

// tried is what came of trying the kinds. failures and optionalFailures have the error of each that fails by itself.
type tried struct {
	denials                    []Denial
	failures, optionalFailures []error
}

// triedAtOnce spares the API server a burst of hundreds of requests.
const triedAtOnce = 32

func (s *Source) tryKinds(ctx context.Context, withOptional bool) (t tried, err error) {
	kinds, _, _ := s.options.kinds()
	served, err := s.clients.discover(ctx, served{}, s.options.hasCoreRule())
	if err != nil {
		t.optionalFailures = append(t.optionalFailures, fmt.Errorf("custom kinds cannot be found: %w", err))
	}
	custom := s.options.customKinds(served, translate.NewWithRules(translate.Options{}, s.options.Rules).Declare)
	for _, key := range slices.Sorted(maps.Keys(custom)) {
		kinds = append(kinds, custom[key])
	}
	kinds = slices.DeleteFunc(kinds, func(k kind) bool { return k.optional() && !withOptional })

	denials, failures := make([][]Denial, len(kinds)), make([]error, len(kinds))
	group, ctx := errgroup.WithContext(klog.NewContext(ctx, libraryLogger(s.options.Logger)))
	group.SetLimit(triedAtOnce)
	for i, k := range kinds {
		group.Go(func() (err error) {
			if denials[i], err = s.tryKind(ctx, k); err == nil || k.failsTheCluster(err) {
				return err
			}
			failures[i] = fmt.Errorf("the API server fails to serve %s: %w", k.GroupResource(), err)
			return nil
		})
	}
	err = group.Wait()
	t.denials = slices.Concat(denials...)
	for i, failure := range failures {
		if failure != nil && kinds[i].optional() {
			t.optionalFailures = append(t.optionalFailures, failure)
		} else if failure != nil {
			t.failures = append(t.failures, failure)
		}
	}
	if len(kinds) > 0 && !slices.Contains(failures, nil) {
		err = cmp.Or(err, failures[0])
	}
	return t, err
}

var deniedUser = regexp.MustCompile(`User "([^"]+)" cannot`)

func (s *Source) tryKind(ctx context.Context, k kind) ([]Denial, error) {
	if k.optional() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	var denials []Denial
	for _, selection := range k.selections(s.options.Namespaces) {
		err := s.try(ctx, selection)
		if err != nil && !apierrors.IsForbidden(err) && (k.optional() || k.statusAfter(err) == failing) {
			return nil, err
		}
		if !apierrors.IsForbidden(err) {
			continue
		}
		d := Denial{Resource: k.GroupResource(), Namespace: selection.namespace, Helm: k.Helm, optional: k.optional()}
		d.Needed = !k.ClusterWide && !d.Helm && !k.OnlyCauses && !d.optional
		if match := deniedUser.FindStringSubmatch(err.Error()); match != nil {
			d.user = match[1]
		}
		denials = append(denials, d)
	}
	return slices.Compact(denials), nil
}

func (s *Source) try(ctx context.Context, selection selection) error {
	page, err := s.clients.list(ctx, selection, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	position, err := meta.ListAccessor(page)
	if err != nil {
		return err
	}
	watch, err := s.clients.watch(ctx, selection, metav1.ListOptions{ResourceVersion: position.GetResourceVersion()})
	if err == nil {
		watch.Stop()
	}
	return err
}

// Probe says whether the cluster can be read, and how to grant what cannot.
func (s *Source) Probe(ctx context.Context) []model.Check {
	connection := model.Check{Subject: s.Scope(), What: "connection"}
	t, err := s.tryKinds(ctx, true)
	denials, failures := t.denials, t.failures
	switch {
	case apierrors.IsUnauthorized(err):
		return []model.Check{connection.Failed("the API server does not accept the credentials", "Sign in to the cluster again, or renew the kubeconfig's token or certificate.")}
	case err != nil:
		return []model.Check{connection.Failed(err.Error(), s.kubectl("cluster-info"))}
	}
	checks := []model.Check{connection.Passed("the API server answers")}
	if s.options.Logs {
		checks = append(checks, s.probeLogs(ctx))
	}
	for _, failure := range failures {
		checks = append(checks, model.Check{Subject: s.Scope(), What: "kinds"}.Failed(failure.Error(), s.kubectl("get", "--raw=/readyz?verbose")))
	}
	for _, failure := range t.optionalFailures {
		checks = append(checks, model.Check{Subject: s.Scope(), What: "kinds"}.Warned("not judged: "+publish.Reason(failure),
			"Mend the conversion webhook or API service behind it, or name it in `skip`."))
	}
	access := model.Check{Subject: s.Scope(), What: "RBAC"}
	if len(denials)+len(failures) == 0 {
		return append(checks, access.Passed("may list and watch every kind"))
	}
	if needed := where(denials, func(d Denial) bool { return d.Needed }); len(needed) > 0 {
		checks = append(checks, access.Failed(Describe(needed), s.Grant(needed)))
	}
	if useful := where(denials, func(d Denial) bool { return !d.Needed && !d.Helm && !d.optional }); len(useful) > 0 {
		checks = append(checks, access.Warned(Describe(useful)+", so some causes, and faults of the cluster itself, go unseen", s.Grant(useful)))
	}
	if more := where(denials, func(d Denial) bool { return d.optional }); len(more) > 0 {
		checks = append(checks, access.Warned(Describe(more)+", so these are not judged. Grant the ones that you want "+
			"judged, and leave the others out with `groups` or `skip`", s.Grant(more)))
	}
	if helm := where(denials, func(d Denial) bool { return d.Helm }); len(helm) > 0 {
		checks = append(checks, access.Warned(Describe(helm)+", so Helm's releases go unjudged. RBAC cannot limit "+
			"the grant to their metadata; `helm: false` does without", s.Grant(helm)))
	}
	return checks
}

func where(denials []Denial, test func(Denial) bool) []Denial {
	return slices.DeleteFunc(slices.Clone(denials), func(d Denial) bool { return !test(d) })
}

// byNamespace calls visit with the resources denied in each namespace.
func byNamespace(denials []Denial, visit func(namespace string, resources []string)) {
	resources := map[string][]string{}
	for _, d := range denials {
		resources[d.Namespace] = append(resources[d.Namespace], d.Resource)
	}
	for _, namespace := range slices.Sorted(maps.Keys(resources)) {
		visit(namespace, resources[namespace])
	}
}

// Describe says in words what is denied.
func Describe(denials []Denial) string {
	var parts []string
	byNamespace(denials, func(namespace string, resources []string) {
		place := " in the whole cluster"
		if namespace != "" {
			place = " in namespace " + namespace
		}
		parts = append(parts, strings.Join(resources, ", ")+place)
	})
	return cmp.Or(denials[0].user, "the account") + " may not list and watch " + strings.Join(parts, ", nor ")
}

// Grant returns the command with which an administrator allows what is denied.
func (s *Source) Grant(denials []Denial) string { return grant("list,watch", denials) }

func grant(verbs string, denials []Denial) string {
	subject := "--user=" + cmp.Or(denials[0].user, "USER")
	if account, ok := strings.CutPrefix(denials[0].user, "system:serviceaccount:"); ok {
		subject = "--serviceaccount=" + account
	}
	var commands []model.Fix
	byNamespace(denials, func(namespace string, resources []string) {
		// The name differs with what is granted, so that a later grant does not collide with this one.
		list := strings.Join(resources, ",")
		sum := sha256.Sum256([]byte(subject + list))
		name, role, create := fmt.Sprintf("watcherd-read-%x", sum[:3]), "clusterrole", []string{"kubectl", "create"}
		if namespace != "" {
			role, create = "role", []string{"kubectl", "-n", namespace, "create"}
		}
		commands = append(commands,
			model.NewCommand(slices.Concat(create, []string{role, name, "--verb=" + verbs, "--resource=" + list})...),
			model.NewCommand(slices.Concat(create, []string{role + "binding", name, "--" + role + "=" + name, subject})...))
	})
	return model.Chain(commands...).String()
}

func (s *Source) kubectl(args ...string) string {
	words := []string{"kubectl"}
	if s.options.Kubeconfig != "" {
		words = append(words, "--kubeconfig", s.options.Kubeconfig)
	}
	if s.options.Context != "" {
		words = append(words, "--context", s.options.Context)
	}
	return model.Command(append(words, args...)...)
}
