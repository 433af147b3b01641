package store

import (
	"database/sql"
	"maps"
	"slices"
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

// trigrams is empty if no word has three letters.
func trigrams(text string) (all []string) {
	for _, word := range model.SearchWords(fold(text)) {
		for letters := []rune(word); len(letters) >= 3 && len(all) < maxTrigrams; letters = letters[1:] {
			all = append(all, string(letters[:3]))
		}
	}
	return all
}

// indexQuery returns what SQLite's index is asked: the three rarest trigrams, and any other that few findings have.
// The index reads each one's whole list of rows, so a common one costs more than it saves.
func indexQuery(t *txn, text string) (string, error) {
	newest, err := collect(t, func(rows *sql.Rows, words *string) error { return rows.Scan(words) },
		`SELECT words FROM findings WHERE installation = $1 ORDER BY since DESC, id DESC LIMIT `+strconv.Itoa(sampled/10))
	counts := map[string]int{}
	for _, trigram := range trigrams(text) {
		counts[trigram] = len(slices.DeleteFunc(slices.Clone(newest), func(words string) bool { return !strings.Contains(words, trigram) }))
	}
	var quoted []string
	for i, trigram := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return counts[a] - counts[b] }) {
		if i < 3 || counts[trigram] <= len(newest)/10 {
			quoted = append(quoted, `"`+strings.ReplaceAll(trigram, `"`, `""`)+`"`)
		}
	}
	return strings.Join(quoted, " "), err
}

// isRareText reports whether the text's index is the quickest way to its findings.
func isRareText(t *txn, text string) (rare bool, err error) {
	if len(trigrams(text)) == 0 {
		return false, nil
	}
	var args arguments
	condition := hasWords(text, "words", args.bind)
	err = t.row(`SELECT count(*) < `+strconv.Itoa(commonFrom)+` FROM (
		SELECT words FROM findings WHERE installation = $1 ORDER BY since DESC, id DESC LIMIT `+strconv.Itoa(sampled)+`) newest
		WHERE `+condition, args...).Scan(&rare)
	return rare, err
}
