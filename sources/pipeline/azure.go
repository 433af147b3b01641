package pipeline

import (
	"regexp"
	"strings"
)

var (
	// opening is the start of an error that says what the tool was doing, up to the resource's name.
	opening = regexp.MustCompile(`(?i)^(?:failed to [\w/]+ resource )?(?:error )?` +
		`(?:creating|updating|waiting|retrieving|reading|listing|polling|checking|making|issuing|failed to|failure|unable to)\b` +
		`[^:"'(]*(?:: \(ResourceId |\(ResourceId |\()?["']?$`)
	// An id is a subject if one of these stands right before or right after it.
	subjectBefore = regexp.MustCompile(`(?i)(?:\b(?:PUT|PATCH|GET) https://[^/ ]+|\b(?:referenced|used) by resource|(?:cannot|could not|failed to) (?:create|update|deploy|provision)(?: [\w ]{0,30})?) ?["']?$`)
	subjectAfter  = regexp.MustCompile(`^["']? (?:has )?(?:failed|was not found|could not be found|already exists)`)
	mention       = regexp.MustCompile(`(?i)\b(?:parent|dependent|referenced|linked) resource ["']?$`)
	target        = regexp.MustCompile(`(?i)\btarget"? ?[:=] ?"?$`)
)

// lookBehind is how much text before an id is looked at.
const lookBehind = 160

func (r reference) before(text string) string { return text[max(r.start-lookBehind, 0):r.start] }

// opens reports whether the error begins by naming this as what the tool worked on.
func (r reference) opens(text string) bool {
	return r.start <= lookBehind && opening.MatchString(text[:r.start])
}

// typedAzureSubject finds the subject of an error whose resource type the tool
// gives. Only a resource of that type can be the subject: a rule that cannot be
// added to a balancer is not a failure of the balancer.
func typedAzureSubject(text, kind string, touched []string) []subject {
	found := references(text, kind)
	// The provider itself gives this id as the one to import, whatever it calls the type.
	if len(found) > 0 && found[0].id != "" && strings.HasPrefix(text[found[0].end:], `" already exists - to be managed via`) {
		return []subject{{id: found[0].id, text: text}}
	}
	if len(found) > 0 && found[0].opens(text) {
		found, touched = found[:1], nil
	}
	id := ""
	for _, r := range found {
		if !isKind(armType(r.id), kind) || mention.MatchString(r.before(text)) {
			continue
		}
		if subjectBefore.MatchString(r.before(text)) {
			id = r.id
			break
		}
		if id == "" {
			id = r.id
		}
	}
	if id == "" {
		id = only(touched, func(id string) bool { return isKind(armType(id), kind) })
	}
	if id == "" {
		return nil
	}
	return []subject{{id: id, text: text}}
}

// azureSubjects finds the subjects of an error by its wording alone.
func azureSubjects(text string) []subject {
	found := references(text, "")
	if len(found) > 0 && found[0].opens(text) {
		if found[0].id == "" {
			return nil
		}
		return []subject{{id: found[0].id, text: text}}
	}
	var subjects []subject
	covered := 0
	for _, r := range found {
		if r.start < covered || r.id == "" || strings.HasPrefix(armType(r.id), "microsoft.resources/deployment") {
			continue
		}
		before := r.before(text)
		worded := subjectBefore.MatchString(before) || subjectAfter.MatchString(text[r.end:]) && !mention.MatchString(before)
		if worded || target.MatchString(before) {
			// A deployment's error has one object for each failure, and the rest of that object only explains it.
			start, end := enclosingObject(text, r.start)
			subjects = append(subjects, subject{id: r.id, text: text[start:end]})
			covered = end
		}
	}
	return subjects
}

// enclosingObject returns the bounds of the braces around a position, or else of the whole text.
func enclosingObject(text string, at int) (start, end int) {
	for depth := 0; at+end < len(text) && depth >= 0; end++ {
		depth += nesting(text[at+end])
	}
	start = at
	for depth := 0; start > 0 && depth <= 0; start-- {
		depth += nesting(text[start-1])
	}
	return start, at + end
}

func nesting(c byte) int {
	switch c {
	case '{':
		return 1
	case '}':
		return -1
	}
	return 0
}
