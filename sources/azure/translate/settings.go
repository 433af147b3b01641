package translate

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/watcherd/watcherd/sources/internal/digest"
)

// listedTwice marks an entry that is repeated, which can be why Azure makes no revision.
const listedTwice = " (listed twice)"

var (
	entryName = regexp.MustCompile(`\[[^\]]*\]`)
	// The rest match a setting's path without the names of entries.
	// verbatim settings are the user's own text. Azure may change the case of others.
	verbatim = regexp.MustCompile(`\.(env\.value|command|args|path|mountPath|subPath|metadata\..*)$`)
	// alwaysEchoed settings are in a revision if they are in its template, and onlyEchoed
	// ones are never added to it. Revisions leave out others, or give their defaults.
	alwaysEchoed = regexp.MustCompile(`\.probes\.type$|^scale\.rules\.(name|custom\.metadata\..*)$`)
	onlyEchoed   = regexp.MustCompile(`ontainers\.(image|command|args|env\.(value|secretRef)|volumeMounts\.mountPath)$|^volumes\.name$|^scale\.m..Replicas$`)
)

// settings holds a digest of each value in a Container App's template, by its path:
// "containers[api].env[MODE].value". The values may be secrets, and are never kept.
type settings map[string]string

// add takes a JSON value and all that is in it, less what is empty.
func (s settings) add(path string, value json.RawMessage) {
	var fields map[string]json.RawMessage
	var entries []struct{ Name, Type, MountPath string }
	switch {
	case value[0] == '{' && json.Unmarshal(value, &fields) == nil:
		for name, field := range fields {
			s.add(strings.TrimPrefix(path+"."+name, "."), field)
		}
	case value[0] == '[' && json.Unmarshal(value, &entries) == nil:
		var list []json.RawMessage
		_ = json.Unmarshal(value, &list) // It has just been read as a list.
		for i, e := range entries {
			entry := path + "[" + cmp.Or(e.Name, strings.ToLower(e.Type), e.MountPath, strconv.Itoa(i)) + "]"
			if s[entry+".name"] != "" {
				s[entry+listedTwice] = "yes"
			}
			s.add(entry, list[i])
		}
	default:
		if text := normalized(entryName.ReplaceAllString(path, ""), value); text != "" {
			s[path] = digest.Of(path, text)
		}
	}
}

// normalized spells a scalar or a list of words in one way. It is empty for a default.
func normalized(field string, value json.RawMessage) string {
	var words []string
	if json.Unmarshal(value, &words) == nil {
		return strings.Join(words, "\x00")
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // What is no string stays as it is.
	if verbatim.MatchString(field) {
		return text
	}
	if number, err := strconv.ParseFloat(strings.TrimSuffix(text, "Gi"), 64); err == nil {
		text = strconv.FormatFloat(number, 'g', -1, 64)
	}
	if text == "0" || field == "scale.maxReplicas" && text == "10" || is(field, "revisionSuffix") || strings.HasSuffix(field, ".imageType") {
		return ""
	}
	return strings.ToLower(text)
}

// missingFrom names the settings in which a revision differs from the template s.
func (s settings) missingFrom(revision settings) []string {
	var names []string
	for _, path := range slices.Concat(slices.Collect(maps.Keys(s)), slices.Collect(maps.Keys(revision))) {
		want, have := s[path], revision[path]
		if want == have {
			continue
		}
		field := entryName.ReplaceAllString(path, "")
		if want != "" && have != "" || onlyEchoed.MatchString(field) || have == "" && alwaysEchoed.MatchString(field) {
			name := strings.TrimSuffix(path, ".value")
			if s[name+listedTwice] != "" {
				name += listedTwice
			}
			names = append(names, name)
		}
	}
	return sortedSet(names)
}
