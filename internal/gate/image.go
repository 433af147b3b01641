package gate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// imagePattern requires a tag or a digest, since an image with neither is most likely a variable that is not set.
var imagePattern = regexp.MustCompile(`^(?:[\w.-]+(?::\d+)?/)*[\w.-]+(?::\w[\w.-]*|(?::\w[\w.-]*)?@sha\d+:[0-9a-f]{64,})$`)

type image struct{ repository, tag, digest string }

// parseImage reads a reference as a container runtime does: nginx is docker.io/library/nginx:latest.
func parseImage(text string) image {
	var im image
	text, im.digest, _ = strings.Cut(text, "@")
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, '/') {
		text, im.tag = text[:colon], text[colon+1:]
	} else if im.digest == "" {
		im.tag = "latest"
	}
	im.repository = strings.ToLower(text)
	for _, implied := range []string{"index.docker.io/", "docker.io/", "library/"} {
		im.repository = strings.TrimPrefix(im.repository, implied)
	}
	return im
}

// is goes by the digest if the expected image has one, and else by the tag.
func (im image) is(expected image) bool {
	if expected.digest != "" {
		return im.repository == expected.repository && im.digest == expected.digest
	}
	return im.repository == expected.repository && im.tag == expected.tag
}

// wrongImage says which image a resource is set to run in place of an expected one, if it is.
func (v *verifier) wrongImage(r *model.Resource) string {
	for _, text := range r.Images {
		used := parseImage(text)
		rivals := slices.DeleteFunc(slices.Clone(v.Demands.Images), func(expected string) bool { return parseImage(expected).repository != used.repository })
		if len(rivals) > 0 && !slices.ContainsFunc(rivals, func(expected string) bool { return used.is(parseImage(expected)) }) {
			return "it is set to run " + text + ", and not " + strings.Join(rivals, " or ")
		}
	}
	return ""
}

func (v *verifier) demandImages(result *Result) {
	for _, text := range v.Demands.Images {
		expected, used := parseImage(text), false
		detail := "nothing that is selected runs an image of " + expected.repository
		for _, a := range v.assessments {
			for _, other := range a.Resource.Images {
				switch found := parseImage(other); {
				case found.repository == expected.repository && !servesNothing(a):
					used = v.demandImage(result.itemOf(a.Resource), text) || used
				case found.repository != expected.repository && bareRepository(found) == bareRepository(expected):
					detail = "nothing that is selected runs an image of " + expected.repository + "; the nearest is " + found.repository
				}
			}
		}
		if !used {
			v.unmet = cmp.Or(v.unmet, text+" does not serve")
			result.Items = append(result.Items, flagItem("--expect-image", text, Unknown, detail, v.Now().Sub(v.readAt)))
		}
	}
}

func bareRepository(im image) string {
	return im.repository[strings.LastIndexByte(im.repository, '/')+1:]
}

// servesNothing is true of what is scaled to zero, stopped or left out, but not of what is paused with its pods running.
func servesNothing(a engine.Assessment) bool {
	r := a.Resource
	return a.Standing == engine.Deliberate && (r.Ignored || r.Deliberate == "" || r.Rollout == nil || r.Rollout.Ready+len(r.Rollout.Older) == 0)
}

// demandImage holds an item back until the image serves. It reports whether the item runs that image, or is waited for.
func (v *verifier) demandImage(item *Item, expected string) bool {
	r := item.Resource
	wrong := v.wrongImage(r)
	older := func(version model.Version) bool { return version.Label != r.Rollout.Wanted.Label }
	switch {
	case wrong != "" && item.State == Broken:
	case wrong != "":
		item.State, item.Detail = Waiting, wrong
	case !slices.ContainsFunc(r.Images, func(text string) bool { return parseImage(text).is(parseImage(expected)) }):
		return false
	case item.State != Verified && item.State != Skipped && item.State != Excused:
		return true
	case r.Rollout == nil:
		item.State, item.Detail = Verified, "it is set to run "+expected+", and Azure does not say whether that has started; --url would tell"
		return true
	case !r.Rollout.Complete:
		item.State, item.Detail = Waiting, expected+" does not serve in full: "+item.Detail
	case slices.ContainsFunc(r.Rollout.Older, older):
		item.State, item.Detail = Waiting, label(r.Rollout.Older[slices.IndexFunc(r.Rollout.Older, older)])+" still gets traffic"
	default:
		return true
	}
	v.unmet = expected + " does not serve in " + r.Title()
	return true
}
