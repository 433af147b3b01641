package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
)

// sparedColon stands in for a colon that [Text] must not take for an assignment.
const sparedColon = "\ue000"

var (
	// clause is a noun or a quoted name that ends one clause of an error, and the word that begins the next.
	clause     = regexp.MustCompile(`(?:\b(?:[Ss]ecret|GetSecret|[Tt]oken|[Kk]ey|\w*Credential|[Cc]redentials?|[Ss]ignature|authorization)|\w" ?): [^\s"']+`)
	errorField = regexp.MustCompile(`(?i)message|error|detail|description|reason`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"\s*:?`)
	keyLine    = regexp.MustCompile(`(?:^|\s)[A-Za-z0-9+/]{64,76}$`)
	colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
)

// Message is [Text] for an error's sentence. After "token:" or "secret:" it
// leaves a word or a name, as in "failed to fetch token: unexpected status".
func Message(text string) string {
	if mayNameSecret(text) {
		text = clause.ReplaceAllStringFunc(text, func(match string) string {
			noun, word, _ := strings.Cut(match, ": ")
			if looksRandom(word) || noun == "authorization" && (unicode.IsUpper(rune(word[0])) || word == "basic") {
				return match
			}
			return noun + sparedColon + " " + word
		})
	}
	return strings.ReplaceAll(Text(text), sparedColon, ":")
}

func looksRandom(word string) bool {
	if strings.Count(word, "/") == 1 && word == strings.ToLower(word) {
		return false // It is a namespace and a name.
	}
	if strings.HasSuffix(word, ":") && !strings.ContainsFunc(word, unicode.IsDigit) {
		return false // It is an error's code, before the next clause.
	}
	return len(word) >= 8 && strings.ContainsFunc(word, unicode.IsDigit) || len(word) >= 20 && !strings.ContainsAny(word, "_-.")
}

// Lines is [Message] for a program's output. It also removes colour codes, and the lines of a private key.
func Lines(lines []string) []string {
	kept := make([]string, len(lines))
	inKey := false
	for i, line := range lines {
		line = colourCode.ReplaceAllString(line, "")
		ends := strings.Contains(line, "-----END ")
		switch {
		case inKey || keyLine.MatchString(line):
			kept[i] = redacted
		case ends && i > 0 && strings.Contains(line, "PRIVATE KEY") && !strings.Contains(line, "-----BEGIN "):
			// The output begins inside a key, whose last line may be short.
			kept[i-1], kept[i] = redacted, redacted
		default:
			kept[i] = Message(line)
		}
		inKey = !ends && (inKey || strings.HasSuffix(line, "PRIVATE KEY-----"))
	}
	return kept
}

// JSON applies [Message] to the strings in valid JSON that are sentences or errors. Names and ids stay as they are.
func JSON(data []byte) []byte {
	var field []byte
	return jsonString.ReplaceAllFunc(data, func(literal []byte) []byte {
		if bytes.HasSuffix(literal, []byte(":")) {
			field = literal
			return literal
		}
		var text string
		if !bytes.Contains(literal, []byte(" ")) && !errorField.Match(field) || json.Unmarshal(literal, &text) != nil {
			return literal
		}
		var clean string
		if nested := []byte(text); strings.HasPrefix(text, "{") && json.Valid(nested) && !isPayload(field, nested) {
			clean = string(JSON(nested))
		} else {
			clean = Message(text)
		}
		if clean == text {
			return literal
		}
		literal, _ = json.Marshal(clean) // A string cannot fail.
		return literal
	})
}

// isPayload tells an error that quotes some JSON, which may hold anything, from one that wraps another error.
func isPayload(field, nested []byte) bool {
	return errorField.Match(field) && !bytes.Contains(bytes.ToLower(nested), []byte(`"message"`))
}
