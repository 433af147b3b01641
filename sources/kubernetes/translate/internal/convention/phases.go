package convention

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// phaseKeys are the names of fields that sum a status up in a word.
const phaseKeys vocabulary = " phase state status health "

type phase struct {
	key, text string
	words     phrase
	// beside is the object that holds it, and so perhaps its reason.
	beside rules.Value
}

type phases []phase

// phasesIn finds those of the whole object.
func phasesIn(status rules.Value) phases {
	if text := status.Text(); text != "" {
		return phases{{"status", text, split(text), rules.Value{}}}
	}
	return phasesUnder(status, func(key phrase) bool { return key.endsIn(phaseKeys) && key.only(phaseKeys+" overall current ") })
}

// phasesUnder reads the keys that fit. Each holds a word, or an object with one, as in health.status.
func phasesUnder(status rules.Value, fits func(key phrase) bool) (all phases) {
	for _, key := range status.Keys() {
		if !fits(split(key)) {
			continue
		}
		field := status.Get(key)
		if text := field.Text(); text != "" {
			all = append(all, phase{key, text, split(text), status})
		}
		for _, inner := range field.Keys() {
			if split(inner).is(phaseKeys + " code ") {
				text := field.Get(inner).Text()
				all = append(all, phase{key, text, split(text), field})
			}
		}
	}
	return all
}

func (all phases) judge() (v Verdict) {
	for _, p := range all {
		if outcome := p.outcome(); outcome > max(v.Outcome, rules.Current) {
			v = explained(outcome, codeOf(p.text), fmt.Sprintf("its %s is %q", p.key, p.text), reasonIn(p.beside))
		} else {
			v = worse(v, plain(outcome))
		}
	}
	return v
}

func (all phases) are(v vocabulary) bool {
	return slices.ContainsFunc(all, func(p phase) bool { return p.words.is(v) })
}

func (p phase) outcome() rules.Outcome {
	switch words := p.words; {
	case words.says(final) && !words.says(busy):
		return rules.Failed
	case words.erring():
		return rules.Retrying
	case words.says(person):
		return rules.Waiting
	case words.says(slow):
		return rules.Slow
	case words.says(busy), words.denies(good):
		return rules.InProgress
	case words.says(good):
		return rules.Current
	}
	return rules.Undecided
}

// codeOf makes a cause's code of a phase, which may be a sentence.
func codeOf(text string) string {
	var code strings.Builder
	for _, word := range split(text) {
		letters := []rune(word)
		code.WriteString(strings.ToUpper(string(letters[0])) + string(letters[1:]))
	}
	return code.String()
}

// reasonIn returns the text that explains a phase.
func reasonIn(status rules.Value) string {
	for _, last := range []vocabulary{" error errors ", " message msg ", " reason description details "} {
		for _, key := range status.Keys() {
			if split(key).endsIn(last) {
				if text := textOf(status.Get(key)); text != "" {
					return text
				}
			}
		}
	}
	return ""
}

// textOf returns a string, an object's message, or that of a list's first item.
func textOf(field rules.Value) string {
	if items := field.Items(); len(items) > 0 {
		field = items[0]
	}
	if text := cmp.Or(field.Text(), field.Get("message").Text()); text != "false" {
		return text
	}
	return ""
}

// judgeFields reads what a status with no conditions or phase may have in their place.
func judgeFields(object rules.Value) Verdict {
	status := object.Get("status")
	// What is "last" or "previous" may have been mended since.
	present := func(key phrase) bool { return !key.says(" last previous desired ") }
	v := phasesUnder(status, func(key phrase) bool { return key.endsIn(phaseKeys+" result ") && present(key) }).judge()
	for _, key := range status.Keys() {
		switch name, field := split(key), status.Get(key); {
		case name.is(summaries) && field.Text() == "true":
			v = worse(v, plain(rules.Current))
		case name.is(summaries) && field.Text() == "false":
			v = worse(v, explained(rules.InProgress, "Not"+codeOf(key), "status."+key+" is false", reasonIn(status)))
		case name.erring() && present(name) && field.Text() == "true":
			v = worse(v, explained(rules.Retrying, codeOf(key), "status."+key+" is true", reasonIn(status)))
		case name.says(errs) && name.endsIn(errs+" message msg reason description ") && present(name) && textOf(field) != "":
			v = worse(v, explained(rules.Retrying, "Error", "status."+key+" is set", textOf(field)))
		}
	}
	if v.Outcome == rules.Undecided {
		v = phasesUnder(status, func(key phrase) bool { return key.endsIn(phaseKeys+" operation ") && key.says(" last ") }).judge()
	}
	wanted, _ := object.Get("spec", "replicas").Int()
	if ready, counted := readyCount(status); counted && ready < wanted {
		v = worse(v, explained(rules.InProgress, "ReplicasNotReady", "not all of its replicas are ready", ""))
	}
	return v
}

func readyCount(status rules.Value) (n int64, counted bool) {
	for _, key := range []string{"readyReplicas", "availableReplicas", "readyInstances"} {
		if n, counted = status.Get(key).Int(); counted {
			break
		}
	}
	return n, counted
}
