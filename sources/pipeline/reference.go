package pipeline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/util/armid"
)

// maxReferences bounds the matches of each form in one error.
const maxReferences = 1000

// reference is a place where an error names an Azure resource.
type reference struct {
	// id is the ARM id or, without a subscription, GROUP/TYPE/NAME, in lower
	// case. It is empty if the text does not give enough to build either.
	id         string
	start, end int
}

var (
	armID = regexp.MustCompile(`(?i)/subscriptions/[\w*-]+/resourceGroups/[\pL\w.()-]+/providers(?:/[\pL\w.~@-]*[\pL\w])+`)
	// quotedID may have been wrapped anywhere by a terminal.
	quotedID = regexp.MustCompile(`(?i)["'](/subscriptions/[\pL\w./*() -]+)["']`)
	// underGroup is how ARM says that something is not found.
	underGroup = regexp.MustCompile(`(?i)'(microsoft\.[\pL\w./ -]+)' under resource group '([\pL\w.() -]+)'`)
	// described is azurerm's prose: `Thing "name" (Resource Group "g")` and `Thing (Subscription: "s" Thing Name: "name")`.
	described = regexp.MustCompile(`([A-Z][A-Za-z ]*?):? (?:"([^"]+)" )?\(((?:[A-Z][A-Za-z ]*:? "[^"]*"(?: / |, | )?)+)\)`)
	labelled  = regexp.MustCompile(`([A-Z][A-Za-z ]*):? "([^"]*)"`)
)

// references lists the Azure resources that a text names, in order. toolType may be empty.
func references(text, toolType string) []reference {
	var found []reference
	add := func(id string, start, end int) {
		if id = strings.ToLower(strings.ReplaceAll(id, " ", "")); armType(id) == "" || len(id) > maxID {
			id = ""
		}
		// CI systems mask a subscription id that is stored as a secret.
		if head, rest, ok := strings.Cut(id, "/resourcegroups/"); ok && strings.Contains(head, "*") {
			id = strings.Replace(rest, "/providers/", "/", 1)
		}
		found = append(found, reference{id, start, end})
	}
	for _, m := range quotedID.FindAllStringSubmatchIndex(text, maxReferences) {
		add(text[m[2]:m[3]], m[2], m[3])
	}
	for _, m := range armID.FindAllStringIndex(text, maxReferences) {
		add(text[m[0]:m[1]], m[0], m[1])
	}
	for _, m := range underGroup.FindAllStringSubmatchIndex(text, maxReferences) {
		add(text[m[4]:m[5]]+"/"+text[m[2]:m[3]], m[0], m[1])
	}
	for _, m := range described.FindAllStringSubmatchIndex(text, maxReferences) {
		if !strings.Contains(text[m[6]:m[7]], "Resource Group") {
			continue
		}
		name := ""
		if m[4] >= 0 {
			name = text[m[4]:m[5]]
		}
		add(describedID(text[m[2]:m[3]], name, text[m[6]:m[7]], toolType), m[3], m[1])
	}
	slices.SortStableFunc(found, func(a, b reference) int { return cmp.Compare(a.start, b.start) })
	return slices.CompactFunc(found, func(a, b reference) bool { return a.start == b.start })
}

// describedID builds an id from a noun, perhaps a name, and a list of labelled values.
func describedID(noun, name, list, toolType string) string {
	pairs := labelled.FindAllStringSubmatch(list, -1)
	label := func(pair []string) string { return strings.TrimSuffix(letters(pair[1]), "name") }
	value := func(nouns ...string) string {
		for _, pair := range pairs {
			if endsInAny(label(pair), nouns) {
				return pair[2]
			}
		}
		return ""
	}
	subscription, group := value("subscription"), value("resourcegroup")
	if noun = letters(noun); subscription != "" && name == "" {
		noun = label(pairs[len(pairs)-1])
	}
	k, known := kindOf(noun)
	// A noun such as "Cluster" is short for the label of the first name, or for the tool's type.
	for _, full := range []string{label(pairs[0]), toolType} {
		if !known && strings.HasSuffix(full, noun) {
			k, known = kindOf(full)
		}
	}
	// Or it is ARM's own word, such as "Service", which many providers share.
	if ofTool, ok := kindOf(toolType); !known && ok && strings.HasPrefix(path.Base(ofTool.armType), noun) {
		k, known = ofTool, true
	}
	if label(pairs[0]) == "" { // a bare Name
		name = pairs[0][2]
	}
	name = cmp.Or(name, value(k.nouns...), value(noun))
	if !known || group == "" || name == "" {
		return ""
	}
	inGroup := k.armType + "/" + name
	if k.parent != "" {
		i := strings.LastIndex(k.armType, "/")
		inGroup = k.armType[:i] + "/" + value(k.parent) + k.armType[i:] + "/" + name
	}
	if subscription == "" {
		return group + "/" + inGroup
	}
	return armid.Join(subscription, group, inGroup)
}

// armType returns the type in a lower-case id or alias, or "" if it is not well formed.
func armType(id string) string {
	rest := ""
	if i := strings.LastIndex(id, "/providers/"); i >= 0 {
		rest = id[i+len("/providers/"):]
	} else {
		_, rest, _ = strings.Cut(id, "/")
	}
	segments := strings.Split(rest, "/")
	if len(segments) < 3 || len(segments)%2 == 0 || !strings.Contains(segments[0], ".") || slices.Contains(segments, "") {
		return ""
	}
	return armid.Type(segments)
}
