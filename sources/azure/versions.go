package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

const (
	providersType = "Microsoft.Resources/subscriptions/providers"
	// versionsTried is how many are tried for a resource, since the newest reaches some regions late.
	versionsTried = 3
	// versionsLifetime lets a provider's new types be found.
	versionsLifetime = 6 * time.Hour
)

// versions chooses api-versions for all subscriptions. It is safe for concurrent use.
type versions struct {
	// configured is by lower-case top-level type.
	configured map[string]string
	// providers holds a *providerVersions by lower-case namespace.
	providers sync.Map
}

type providerVersions struct {
	mu     sync.Mutex
	readAt time.Time
	// byType is by the lower-case type without its namespace, best first.
	byType map[string][]string
}

func (v *versions) given(armType string) string {
	namespace, rest, _ := strings.Cut(strings.ToLower(armType), "/")
	topLevel, _, _ := strings.Cut(rest, "/")
	return v.configured[namespace+"/"+topLevel]
}

func apiVersion(version string) url.Values { return url.Values{"api-version": {version}} }

func (r reader) query(kind *translate.Kind) url.Values {
	return apiVersion(cmp.Or(r.versions.given(kind.Type), kind.APIVersion))
}

// versionsFor lists the api-versions to try for one resource.
func (r reader) versionsFor(ctx context.Context, id translate.ID) ([]string, error) {
	if kind := r.catalog.Kind(id); kind != nil {
		return r.query(kind)["api-version"], nil
	}
	if rule := r.catalog.Rule(id); rule != nil && rule.ARMVersion != "" {
		return []string{rule.ARMVersion}, nil
	}
	if given := r.versions.given(id.Type()); given != "" {
		return []string{given}, nil
	}
	namespace, name, _ := strings.Cut(id.Type(), "/")
	entry, _ := r.versions.providers.LoadOrStore(strings.ToLower(namespace), &providerVersions{})
	p := entry.(*providerVersions)
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) > versionsLifetime {
		if err := p.read(ctx, r.client, translate.Scope(id.Subscription())+"/providers/"+url.PathEscape(namespace)); err != nil && p.byType == nil {
			return nil, err
		}
	}
	// Many child types are not listed, and go by their parent's versions.
	for name = strings.ToLower(name); name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
		if found := p.byType[name]; len(found) > 0 {
			return found, nil
		}
	}
	return nil, &arm.Error{Status: 404, Code: "InvalidResourceType", Message: "Azure names no api-version for " + id.Type()}
}

func (p *providerVersions) read(ctx context.Context, client *arm.Client, path string) error {
	body, err := client.Get(ctx, path, apiVersion("2021-04-01"))
	if err != nil {
		return err
	}
	var provider struct {
		ResourceTypes []struct {
			ResourceType string
			APIVersions  []string
		}
	}
	if err := json.Unmarshal(body, &provider); err != nil {
		return fmt.Errorf("GET %s: %w", path, err)
	}
	p.readAt, p.byType = time.Now(), map[string][]string{}
	for _, t := range provider.ResourceTypes {
		// A preview has a suffix after its date, and comes after every stable version.
		slices.SortFunc(t.APIVersions, func(a, b string) int {
			return cmp.Or(cmp.Compare(min(len(a), len(time.DateOnly)+1), min(len(b), len(time.DateOnly)+1)), cmp.Compare(b, a))
		})
		p.byType[strings.ToLower(t.ResourceType)] = slices.Clone(t.APIVersions[:min(len(t.APIVersions), versionsTried)])
	}
	return nil
}
