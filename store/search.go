package store

import (
	"strconv"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const (
	// maxSearchText keeps a pattern under SQLite's limit of 50,000 bytes.
	maxSearchText = 10000
	// maxTrigrams are enough to narrow any search.
	maxTrigrams = 64
	// Text that commonFrom of the newest sampled findings have fills a page sooner by time than through its index.
	sampled, commonFrom = 1000, 20
)

func escapeLike(text string) string {
	return strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(model.Clip(text, maxSearchText))
}

// hasWords is the condition for rows whose column has each word of the text.
func hasWords(text, column string, bind func(any) string) string {
	condition := "TRUE"
	for _, word := range model.SearchWords(fold(text)) {
		condition += " AND " + column + " LIKE " + bind("%"+escapeLike(word)+"%") + ` ESCAPE '\'`
	}
	return condition
}

// trigrams returns what SQLite's index is asked. It is empty if no word has three letters.
func trigrams(text string) string {
	var quoted []string
	for _, word := range model.SearchWords(fold(text)) {
		for letters := []rune(word); len(letters) >= 3 && len(quoted) < maxTrigrams; letters = letters[1:] {
			quoted = append(quoted, `"`+strings.ReplaceAll(string(letters[:3]), `"`, `""`)+`"`)
		}
	}
	return strings.Join(quoted, " ")
}

// isRareText reports whether the text's index is the quickest way to its findings.
func isRareText(t *txn, text string) (rare bool, err error) {
	if trigrams(text) == "" {
		return false, nil
	}
	var args arguments
	condition := hasWords(text, "words", args.bind)
	err = t.row(`SELECT count(*) < `+strconv.Itoa(commonFrom)+` FROM (
		SELECT words FROM findings WHERE installation = $1 ORDER BY since DESC, id DESC LIMIT `+strconv.Itoa(sampled)+`) newest
		WHERE `+condition, args...).Scan(&rare)
	return rare, err
}
