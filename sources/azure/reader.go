package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// reader fetches and decodes. It holds no state, so many reads can run at once.
type reader struct {
	client   *arm.Client
	catalog  translate.Catalog
	versions *versions
	// decode reads an item of a listing.
	decode func([]byte) (*translate.Object, error)
}

// readRequest asks for a top-level resource and all below it.
type readRequest struct {
	root translate.ID
	// known, if set, stands in for the resource itself.
	known *translate.Object
	// held and expected are children to ask for by id if the listings lack them.
	held, expected []translate.ID
}

type readResult struct {
	// root is nil if err is about the resource itself, and not its children.
	root *translate.Object
	// children has each parent before what is below it.
	children []*translate.Object
	// absent are the children that neither a listing nor their own GET found, and unwanted those of no more use.
	absent, unwanted []translate.ID
	// lacks are the optional child types that Azure refused to show.
	lacks   []*translate.Kind
	rejects []model.Reject
	err     error
}

func (r reader) read(ctx context.Context, o readRequest) readResult {
	got := readResult{root: o.known}
	if got.root == nil {
		if got.root, got.err = r.get(ctx, o.root); got.err != nil {
			return got
		}
	}
	if got.err = r.descend(ctx, got.root, &got); got.err != nil {
		return got
	}
	found := map[string]*translate.Object{o.root.Key(): got.root}
	for _, child := range got.children {
		found[child.ID.Key()] = child
	}
	for i, id := range slices.Concat(o.held, o.expected) {
		if found[id.Key()] != nil {
			continue
		}
		if r.catalog.Unwanted(id, found) {
			got.unwanted = append(got.unwanted, id)
			continue
		}
		child, err := r.get(ctx, id)
		switch {
		case arm.NotFound(err):
			got.absent = append(got.absent, id)
		case r.catalog.AnyKind(id).Optional() && (arm.Forbidden(err) || arm.Refused(err) && i >= len(o.held)):
			got.unwanted = append(got.unwanted, id)
		case err != nil:
			got.err = err
			return got
		default:
			got.children = append(got.children, child)
		}
	}
	return got
}

func (r reader) descend(ctx context.Context, parent *translate.Object, got *readResult) error {
	for _, kind := range parent.ChildKinds() {
		children, rejects, err := r.children(ctx, kind, parent.ID)
		got.rejects = append(got.rejects, rejects...)
		switch {
		case kind.Optional() && arm.Refused(err):
			if !arm.NotFound(err) && !slices.Contains(got.lacks, kind) {
				got.lacks = append(got.lacks, kind)
			}
			continue
		case err != nil:
			return err
		case len(rejects) > 0:
			// To judge by the other children could call a pool empty that is not.
			return fmt.Errorf("%s: %s", rejects[0].Where, rejects[0].Reason)
		}
		got.children = append(got.children, children...)
		for _, child := range children {
			if err := r.descend(ctx, child, got); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r reader) children(ctx context.Context, kind *translate.Kind, parent translate.ID) ([]*translate.Object, []model.Reject, error) {
	if id, single := kind.Single(parent); single {
		o, err := r.get(ctx, id)
		return []*translate.Object{o}, nil, err
	}
	children, rejects, err := r.list(ctx, kind, kind.ChildPath(parent), parent.Key())
	return kind.Newest(children), rejects, err
}

func (r reader) get(ctx context.Context, id translate.ID) (*translate.Object, error) {
	versions, err := r.versionsFor(ctx, id)
	var body []byte
	for _, version := range versions {
		if body, err = r.client.Get(ctx, id.Path(), apiVersion(version)); !arm.BadVersion(err) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if _, single := r.catalog.AnyKind(id).Single(id); single {
		return r.catalog.DecodeAs(id, body)
	}
	o, err := r.catalog.Decode(body)
	if err == nil && (o == nil || o.ID.Key() != id.Key()) {
		return nil, fmt.Errorf("GET %s: the answer is about another resource", id)
	}
	return o, err
}

// list passes over items of another type, or that are not below the given key.
func (r reader) list(ctx context.Context, kind *translate.Kind, path, below string) ([]*translate.Object, []model.Reject, error) {
	var objects []*translate.Object
	var rejects []model.Reject
	err := r.client.List(ctx, path, r.query(kind), func(items []json.RawMessage) error {
		for _, item := range items {
			o, err := r.decode(item)
			if err != nil {
				rejects = append(rejects, model.Reject{Where: fmt.Sprintf("%s, bad item %d", path, len(rejects)+1), Reason: err.Error()})
			} else if o != nil && r.catalog.AnyKind(o.ID).Type == kind.Type && strings.HasPrefix(o.ID.Key(), below+"/") {
				objects = append(objects, o)
			}
		}
		return nil
	})
	return objects, rejects, err
}
