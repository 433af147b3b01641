package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/third_party/forked/golang/btree"
)

const digits = "0123456789"

// misspelt reports whether two words differ by a typo, and not by a number as shard-1 and shard-2 do.
func misspelt(a, b string) bool {
	if strings.TrimRight(a, digits) == strings.TrimRight(b, digits) {
		return false
	}
	return strings.EqualFold(a, b) || levenshtein.ComputeDistance(a, b) <= min(allowedTypos(a), allowedTypos(b))
}

// allowedTypos is how many letters of a word may be wrong.
func allowedTypos(word string) int { return min(len(word)/3, 2) }

// extends reports whether one name is the other with a word added, as api-server is to api.
func extends(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return strings.HasPrefix(a, b+"-") || strings.HasSuffix(a, "-"+b)
}

// shortenings returns the names that this one extends.
func shortenings(name string) []string {
	var names []string
	for i := range min(len(name), validation.DNS1123SubdomainMaxLength) {
		if name[i] == '-' {
			names = append(names, name[:i], name[i+1:])
		}
	}
	return names
}

type label struct{ key, value string }

// resembles reports whether one label may have been written for the other.
func (l label) resembles(other label) bool {
	if l.key != other.key {
		return l.value == other.value
	}
	return misspelt(l.value, other.value) || extends(l.value, other.value)
}

// labelIndex finds the labels that resemble one, without looking at the rest.
type labelIndex struct{ terms *btree.BTree[term] }

// term is one way to find a label.
type term struct {
	text string
	label
}

// Each term's text begins with what sort it is.
const (
	byValue      = "v"
	byLowerCase  = "l"
	byShortening = "s"
	// byLetters terms have numberMark before the digits that end the value.
	byLetters  = "w"
	numberMark = '#'
)

func newLabelIndex() labelIndex {
	const degree = 16
	return labelIndex{btree.New(degree, func(a, b term) bool {
		if a.text != b.text {
			return a.text < b.text
		}
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) < 0
	})}
}

func (l label) text(sort, value string) string { return sort + l.key + "=" + value }

func (l label) terms() []term {
	terms := []term{{byValue + l.value, l}}
	if len(l.value) > validation.LabelValueMaxLength {
		return terms
	}
	word := strings.TrimRight(l.value, digits)
	terms = append(terms, term{l.text(byLowerCase, strings.ToLower(l.value)), l},
		term{l.text(byLetters, word+string(numberMark)+l.value[len(word):]), l})
	for _, shorter := range shortenings(l.value) {
		terms = append(terms, term{l.text(byShortening, shorter), l})
	}
	return terms
}

func (x labelIndex) add(l label) {
	for _, t := range l.terms() {
		x.terms.ReplaceOrInsert(t)
	}
}

func (x labelIndex) remove(l label) {
	for _, t := range l.terms() {
		x.terms.Delete(t)
	}
}

// resembling returns the labels that resemble l, sorted.
func (x labelIndex) resembling(l label) []label {
	found := slices.Concat(x.withTerm(byValue+l.value), x.withTerm(l.text(byShortening, l.value)), x.speltLike(l))
	for _, value := range append(shortenings(l.value), l.value) {
		found = append(found, x.withTerm(l.text(byLowerCase, strings.ToLower(value)))...)
	}
	found = slices.DeleteFunc(found, func(other label) bool { return !l.resembles(other) })
	slices.SortFunc(found, func(a, b label) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) })
	return slices.Compact(found)
}

func (x labelIndex) withTerm(text string) []label {
	var labels []label
	x.terms.AscendGreaterOrEqual(term{text: text}, func(t term) bool {
		if t.text == text {
			labels = append(labels, t.label)
		}
		return t.text == text
	})
	return labels
}

// speltLike walks the terms letter by letter, as a trie, and leaves a prefix once it has too many typos.
func (x labelIndex) speltLike(l label) []label {
	var found []label
	// distances holds the edit distance from the prefix to each prefix of the value.
	var walk func(prefix string, distances []int)
	ownWord := l.text(byLetters, strings.TrimRight(l.value, digits))
	walk = func(prefix string, distances []int) {
		if distances[len(l.value)] <= allowedTypos(l.value) {
			found = append(found, x.withTerm(prefix)...)
		}
		for _, letter := range x.lettersAfter(prefix) {
			next := distances
			if letter != numberMark {
				next = distancesAfter(letter, distances, l.value)
			} else if prefix == ownWord {
				continue // These differ only by a number, and there may be thousands.
			}
			if slices.Min(next) <= allowedTypos(l.value) {
				walk(prefix+string([]byte{letter}), next)
			}
		}
	}
	distances := make([]int, len(l.value)+1)
	for i := range distances {
		distances[i] = i
	}
	walk(l.text(byLetters, ""), distances)
	return found
}

// lettersAfter returns the bytes that follow the prefix in any term.
func (x labelIndex) lettersAfter(prefix string) []byte {
	var letters []byte
	for from := 0; from <= 0xff; from++ {
		var first string
		x.terms.AscendGreaterOrEqual(term{text: prefix + string([]byte{byte(from)})}, func(t term) bool {
			first = t.text
			return false
		})
		if !strings.HasPrefix(first, prefix) {
			break
		}
		letters = append(letters, first[len(prefix)])
		from = int(first[len(prefix)])
	}
	return letters
}

// distancesAfter is one step of Levenshtein's algorithm.
func distancesAfter(letter byte, before []int, word string) []int {
	after := make([]int, len(before))
	after[0] = before[0] + 1
	for i := range len(word) {
		replace := before[i]
		if word[i] != letter {
			replace++
		}
		after[i+1] = min(replace, before[i+1]+1, after[i]+1)
	}
	return after
}
