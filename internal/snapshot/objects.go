package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/armid"
)

// provider is whose object something is. Its value is the source's name in a timeline.
type provider string

const (
	kubernetes provider = "kubernetes"
	azure      provider = "azure"
	aws        provider = "aws"
	atlas      provider = "atlas"
)

// listOf is what is known of a value from the lists that it is in.
type listOf struct {
	depth int
	// apiVersion and kind are those of a Kubernetes list's items, which the API leaves out of each.
	apiVersion, kind string
}

// plainKey is the same for the spellings of the CLIs, PowerShell and the Python SDK.
func plainKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// add takes an object, or a list or page of them.
func (s *Snapshot) add(file string, v value, in listOf) error {
	switch {
	case in.depth > maxDepth:
		return &lineError{v.line, errTooDeep}
	case v.is(jx.Array):
		in.depth++
		return v.eachElement(func(element value) error { return s.add(file, element, in) })
	case !v.is(jx.Object):
		return &lineError{v.line, errNotObject}
	}
	m := v.members()
	if isWatchEvent(m) {
		return s.addWatchEvent(file, m, in)
	}
	if err := checkWhole(m); err != nil {
		return &lineError{v.line, err}
	}
	where := fmt.Sprintf("%s:%d", file, v.line)
	if items, isPage := pageItems(m); isPage {
		if hasAny(m, "nextlink", "nexttoken", "$skiptoken", "skiptoken") || m["metadata"].members()["continue"].str() != "" {
			s.notes = append(s.notes, where+": this page says that more follow; save those too")
		}
		if kind, _ := strings.CutSuffix(m["kind"].str(), "List"); kind != "" {
			in.apiVersion, in.kind = m["apiversion"].str(), kind
		}
		if items.text == nil {
			return nil
		}
		return s.add(file, items, in)
	}

	o := object{where: where, subscription: strings.ToLower(armid.Split(m["id"].str()).Subscription())}
	var err error
	if len(v.text) > maxObject {
		err = fmt.Errorf("the object is larger than %d MiB, the limit", maxObject>>20)
	} else if o.provider, err = providerOf(m, in); err == nil {
		o.body, err = tidy(v.text, o.provider == azure)
	}
	if err == nil {
		err = s.size.Admit(v.text)
	}
	if err != nil {
		return &lineError{v.line, err}
	}
	switch {
	case o.provider == kubernetes && !hasAny(m, "kind"):
		var e jx.Encoder
		e.ObjStart()
		e.FieldStart("apiVersion")
		e.Str(in.apiVersion)
		e.FieldStart("kind")
		e.Str(in.kind)
		o.body = slices.Concat(e.Bytes(), []byte(","), o.body[1:])
	case hasAny(m, "nodegrouparn"):
		o.body = slices.Concat([]byte(`{"nodegroup":`), o.body, []byte("}"))
	case o.provider == aws && !hasAny(m, "nodegroup"):
		o.body = slices.Concat([]byte(`{"VpcEndpoints":[`), o.body, []byte("]}"))
	}
	s.objects = append(s.objects, o)
	return nil
}

func hasAny(members map[string]value, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return members[key].text != nil && string(members[key].text) != `""` })
}

// checkWhole refuses what is still valid YAML when it has been cut short, or has had another tool's output appended.
func checkWhole(m map[string]value) error {
	list := hasAny(m, "apiversion") && m["items"].is(jx.Array)
	ofKubernetes := list || hasAny(m, "apiversion") && hasAny(m, "metadata")
	outputs := slices.DeleteFunc([]bool{ofKubernetes, hasARMID(m), m["nodegroup"].is(jx.Object), hasAny(m, "vpcendpoints")}, func(is bool) bool { return !is })
	switch {
	case len(outputs) > 1:
		return errors.New("the output of several commands runs together here; put --- between them")
	case list && !hasAny(m, "kind"):
		return errors.New(`this list lacks the "kind" that kubectl prints last, so it seems to be cut short`)
	}
	return nil
}

func hasARMID(m map[string]value) bool { return armid.Is(m["id"].str()) }

// pageItems finds the list in a page of any provider.
func pageItems(m map[string]value) (items value, isPage bool) {
	if hasAny(m, "id") || m["metadata"].members()["name"].text != nil {
		return value{}, false
	}
	for _, key := range []string{"items", "value", "data", "results", "vpcendpoints"} {
		if m[key].is(jx.Array) {
			return m[key], true
		}
	}
	if created := m["vpcendpoint"]; created.is(jx.Object) {
		return created, true
	}
	return value{}, strings.HasSuffix(m["kind"].str(), "List")
}

const accepted = "save it with `kubectl get`, `az ... show` or `aws ... describe-...`, as JSON or YAML"

var errNotObject = errors.New("this is not an object of Kubernetes, Azure, AWS or Atlas; " + accepted)

func providerOf(m map[string]value, in listOf) (provider, error) {
	kind := cmp.Or(m["kind"].str(), in.kind)
	switch {
	case hasAny(m, "operationname", "operationnamevalue", "records", "tables"):
		return "", errors.New("this is an activity log, which `watcherd changes` reads")
	case hasAny(m, "source") && hasAny(m, "time"):
		return "", errors.New("this is a timeline, which `watcherd replay` reads")
	case hasAny(m, "vpcendpointid", "nodegrouparn") || m["nodegroup"].is(jx.Object):
		return aws, nil
	case hasAny(m, "interfaceendpointid", "privateendpointresourceid", "endpointgroupname", "cloudprovider"):
		return atlas, nil
	case hasARMID(m):
		return azure, nil
	case kind == "Status" || hasAny(m, "error") || hasAny(m, "code") && hasAny(m, "message"):
		message := cmp.Or(m["message"].str(), m["error"].members()["message"].str(), m["detail"].str(), m["error"].str())
		return "", fmt.Errorf("this is an error, not an object: %s", model.Clip(model.Printable(message), 300))
	case kind != "" && hasAny(m, "metadata"):
		return kubernetes, nil
	case hasAny(m, "metadata"):
		return "", errors.New(`this looks like a Kubernetes object, but it has no "kind"`)
	case hasAny(m, "apiversion") && kind != "":
		return "", fmt.Errorf(`this %s has no "metadata"`, model.Clip(model.Printable(kind), 60))
	case hasAny(m, "properties", "provisioningstate"):
		return "", errors.New(`this looks like an Azure resource, but its "id" is missing or does not begin with /subscriptions/`)
	case hasAny(m, "nodegroups"):
		return "", errors.New("these are only the names of node groups; save each with `aws eks describe-nodegroup`")
	}
	return "", errNotObject
}
