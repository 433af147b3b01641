package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// discoveryTimeout is short because the first listing waits for discovery.
	discoveryTimeout = 15 * time.Second
	// longestDiscovery is many times the document of a cluster with thousands of kinds.
	longestDiscovery = 64 << 20
	// A server before Kubernetes 1.27 knows only the last of these, which names groups and no kinds.
	acceptDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
		"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"
)

// servedKind is a kind that the API server can list and watch.
type servedKind struct {
	resource    string
	clusterWide bool
	// versions has the server's preferred one first.
	versions []string
}

// served is what discovery says. RBAC forbids a list whether its kind exists or not, so only this tells.
type served struct {
	kinds map[schema.GroupKind]servedKind
	// stale holds the groups whose own server did not answer, so that kinds of them may be missing.
	stale map[string]bool
	etag  string
}

func (s served) add(at schema.GroupVersion, r metav1.APIResource) {
	if strings.Contains(r.Name, "/") || !slices.Contains(r.Verbs, "list") || !slices.Contains(r.Verbs, "watch") {
		return
	}
	name := schema.GroupKind{Group: at.Group, Kind: r.Kind}
	if known, ok := s.kinds[name]; !ok || known.resource == r.Name {
		s.kinds[name] = servedKind{r.Name, !r.Namespaced, append(known.versions, at.Version)}
	}
}

func (s served) addGroup(group apidiscoveryv2.APIGroupDiscovery) {
	for _, version := range group.Versions {
		if version.Freshness == apidiscoveryv2.DiscoveryFreshnessStale {
			s.stale[group.Name] = true
		}
		for _, r := range version.Resources {
			if r.ResponseKind != nil && r.ResponseKind.Kind != "" {
				s.add(schema.GroupVersion{Group: group.Name, Version: version.Version}, metav1.APIResource{
					Name: r.Resource, Kind: r.ResponseKind.Kind, Namespaced: r.Scope == apidiscoveryv2.ScopeNamespace, Verbs: r.Verbs,
				})
			}
		}
	}
}

// discover asks which kinds there are, in one request that has no body while nothing
// changes. The core group has no custom kind, and is asked for only if withCore is set.
func (c *clients) discover(ctx context.Context, last served, withCore bool) (served, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	var document struct {
		Items  []apidiscoveryv2.APIGroupDiscovery `json:"items"`
		Groups []metav1.APIGroup                  `json:"groups"`
	}
	etag, err := c.getDocument(ctx, "/apis", last.etag, &document)
	if err != nil || etag != "" && etag == last.etag {
		return last, err
	}
	s := served{kinds: map[schema.GroupKind]servedKind{}, stale: map[string]bool{}, etag: etag}
	for _, group := range document.Items {
		s.addGroup(group)
	}
	if withCore {
		document.Groups = append(document.Groups, metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}})
	}
	for _, group := range document.Groups {
		for _, version := range group.Versions {
			at := schema.GroupVersion{Group: group.Name, Version: version.Version}
			var list metav1.APIResourceList
			if _, err := c.getDocument(ctx, apiPath(at), "", &list); err != nil {
				s.stale[group.Name], s.etag = true, ""
			}
			for _, r := range list.APIResources {
				s.add(at, r)
			}
		}
	}
	return s, nil
}

// getDocument returns the document's ETag, and leaves into alone if that is the one given.
func (c *clients) getDocument(ctx context.Context, path, etag string, into any) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.typed.Get().AbsPath(path).URL().String(), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", acceptDiscovery)
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := c.typed.Client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotModified:
		return etag, nil
	case http.StatusNotFound:
		return "", nil
	case http.StatusOK:
		if err := json.NewDecoder(io.LimitReader(response.Body, longestDiscovery)).Decode(into); err != nil {
			return "", fmt.Errorf("the answer to GET %s is malformed: %w", path, err)
		}
		return response.Header.Get("ETag"), nil
	}
	return "", fmt.Errorf("GET %s: %w", path, apierrors.NewGenericServerResponse(response.StatusCode, "get", schema.GroupResource{}, "", response.Status, 0, true))
}
