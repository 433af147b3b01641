package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// MarshalJSON gives each key a pattern, a list of them, or {"is": ..., "not": ...}.
func (m Matcher) MarshalJSON() ([]byte, error) {
	var keys, tags []string
	// A key can be both a field and a list, if the field was set later. JSON holds a key once, so the field wins.
	for _, c := range slices.CompactFunc(m.Criteria(), func(a, b Criterion) bool { return a.Key == b.Key }) {
		value := jsonPatterns(c.Is)
		if len(c.Not) > 0 && len(c.Is) > 0 {
			value = jsonObject(`"is":`+value, `"not":`+jsonPatterns(c.Not))
		} else if len(c.Not) > 0 {
			value = jsonObject(`"not":` + jsonPatterns(c.Not))
		}
		if name, isTag := strings.CutPrefix(c.Key, tagPrefix); isTag {
			tags = append(tags, jsonString(name)+":"+value)
		} else {
			keys = append(keys, jsonString(c.Key)+":"+value)
		}
	}
	if len(tags) > 0 {
		keys = append(keys, `"tags":`+jsonObject(tags...))
	}
	return []byte(jsonObject(keys...)), nil
}

func jsonObject(members ...string) string { return "{" + strings.Join(members, ",") + "}" }

func jsonString(text string) string {
	data, _ := json.Marshal(text) // A string cannot fail.
	return string(data)
}

func jsonPatterns(patterns []string) string {
	if len(patterns) == 1 {
		return jsonString(patterns[0])
	}
	data, _ := json.Marshal(patterns) // Strings cannot fail.
	return string(data)
}

// UnmarshalJSON refuses a key that is unknown, repeated or empty, since to pass
// over it would widen the match. A tag may be "", as in silences that earlier releases stored.
func (m *Matcher) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var criteria []Criterion
	add := func(key string, value json.RawMessage) error {
		c, err := unmarshalCriterion(key, value)
		criteria = append(criteria, c)
		return err
	}
	err := eachMember("a matcher", data, func(key string, value json.RawMessage) error {
		if key = strings.ToLower(key); key != "tags" {
			return add(key, value)
		}
		before := len(criteria)
		err := eachMember(key, value, func(name string, value json.RawMessage) error { return add(tagPrefix+name, value) })
		if err == nil && len(criteria) == before {
			return emptyValue(key)
		}
		return err
	})
	if err == nil {
		*m, err = NewMatcher(criteria...)
	}
	return err
}

func unmarshalCriterion(key string, data json.RawMessage) (c Criterion, err error) {
	if c.Key = key; data[0] != '{' {
		c.Is, err = unmarshalPatterns(key, data)
		return c, err
	}
	err = eachMember(key, data, func(name string, value json.RawMessage) (err error) {
		switch name = strings.ToLower(name); {
		case name == "is" && c.Is == nil:
			c.Is, err = unmarshalPatterns(key, value)
		case name == "not" && c.Not == nil:
			c.Not, err = unmarshalPatterns(key, value)
		default:
			err = fmt.Errorf(`%q takes "is" and "not", once each`, Clip(key, 40))
		}
		return err
	})
	return c, err
}

func unmarshalPatterns(key string, data json.RawMessage) ([]string, error) {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var patterns []string
	if json.Unmarshal(data, &patterns) != nil {
		return nil, fmt.Errorf("%q must be a string or a list of strings", Clip(key, 40))
	} else if len(patterns) == 0 {
		return nil, emptyValue(key)
	}
	return patterns, nil
}

// eachMember visits an object's members in order, the repeated ones too. null has none.
func eachMember(what string, object []byte, visit func(name string, value json.RawMessage) error) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if first, err := decoder.Token(); err != nil || first != nil && first != json.Delim('{') {
		return fmt.Errorf("%s must be an object", what)
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		if err := visit(fmt.Sprint(name), value); err != nil {
			return err
		}
	}
	return nil
}
