package slackstub

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxShown is under the lowest total at which users report msg_blocks_too_long.
const maxShown = 11000

// node is a block or an element of one.
type node struct {
	Type    string `json:"type"`
	BlockID string `json:"block_id"`
	// Text is a string in an element, and a text object in a block.
	Text      json.RawMessage `json:"text"`
	Elements  []node          `json:"elements"`
	Fields    []node          `json:"fields"`
	Verbatim  bool            `json:"verbatim"`
	URL       string          `json:"url"`
	Name      string          `json:"name"`
	Timestamp int64           `json:"timestamp"`
	Format    string          `json:"format"`
	Fallback  string          `json:"fallback"`
	Range     string          `json:"range"`
	UserID    string          `json:"user_id"`
	GroupID   string          `json:"usergroup_id"`
	ActionID  string          `json:"action_id"`
	Value     string          `json:"value"`
}

func (n node) text() string {
	var text string
	_ = json.Unmarshal(n.Text, &text)
	return text
}

// read checks a request's content and works out what a reader would see, or returns an error code.
func read(in request) (Message, string) {
	var blocks []node
	if in.blocks != "" && json.Unmarshal([]byte(in.blocks), &blocks) != nil {
		return Message{}, "invalid_blocks_format"
	}
	m := Message{Text: in.text, Blocks: len(blocks)}
	m.markdown(in.text, in.parseNames)
	if len(blocks) == 0 {
		if in.text == "" {
			return Message{}, "no_text"
		}
		return m, ""
	}
	m.Shown = ""
	if len(blocks) > 50 || !all(blocks, m.block) {
		return Message{}, "invalid_blocks"
	}
	if utf8.RuneCountInString(m.Shown+strings.Join(m.Links, "")) > maxShown {
		return Message{}, "msg_blocks_too_long"
	}
	m.Shown = strings.TrimSpace(m.Shown)
	return m, ""
}

func all(nodes []node, valid func(node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n node) bool { return !valid(n) })
}

func (m *Message) block(b node) bool {
	if len(b.BlockID) > 255 {
		return false
	}
	var text node
	_ = json.Unmarshal(b.Text, &text)
	switch b.Type {
	case "divider":
		return true
	case "header":
		return text.Type == "plain_text" && m.textObject(text, 150)
	case "section":
		if b.Text == nil && len(b.Fields) == 0 || b.Text != nil && !m.textObject(text, 3000) {
			return false
		}
		return len(b.Fields) <= 10 && all(b.Fields, func(n node) bool { return m.textObject(n, 2000) })
	case "context":
		return len(b.Elements) > 0 && len(b.Elements) <= 10 && all(b.Elements, func(n node) bool { return m.textObject(n, 3000) })
	case "actions":
		return len(b.Elements) > 0 && len(b.Elements) <= 25 && all(b.Elements, m.button)
	case "rich_text":
		return len(b.Elements) > 0 && all(b.Elements, m.paragraph)
	}
	return false
}

func (m *Message) button(n node) bool {
	var label node
	_ = json.Unmarshal(n.Text, &label)
	taken := slices.ContainsFunc(m.Buttons, func(b Button) bool { return b.ActionID == n.ActionID })
	m.Buttons = append(m.Buttons, Button{label.text(), n.ActionID, n.Value})
	return n.Type == "button" && !taken && len(n.ActionID) <= 255 && len(n.Value) <= 2000 &&
		label.Type == "plain_text" && label.text() != "" && utf8.RuneCountInString(label.text()) <= 75
}

func (m *Message) textObject(n node, limit int) bool {
	switch n.Type {
	case "plain_text":
		m.Shown += n.text()
	case "mrkdwn":
		m.markdown(n.text(), !n.Verbatim)
	default:
		return false
	}
	m.Shown += "\n"
	return n.text() != "" && utf8.RuneCountInString(n.text()) <= limit
}

func (m *Message) markdown(text string, parseNames bool) {
	mention := `<[!@][^>]*>`
	if parseNames {
		mention += `|@(channel|here|everyone)\b`
	}
	m.Pings = append(m.Pings, regexp.MustCompile(mention).FindAllString(text, -1)...)
	for _, link := range regexp.MustCompile(`<(\w+:[^|>]*)`).FindAllStringSubmatch(text, -1) {
		m.Links = append(m.Links, link[1])
	}
	m.Shown += strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

func (m *Message) paragraph(p node) bool {
	start := len(m.Shown)
	if len(p.Elements) == 0 || !all(p.Elements, m.inline) {
		return false
	}
	if p.Type == "rich_text_preformatted" {
		m.Code = append(m.Code, m.Shown[start:])
	}
	m.Shown += "\n"
	return slices.Contains([]string{"rich_text_section", "rich_text_preformatted", "rich_text_quote"}, p.Type)
}

func (m *Message) inline(n node) bool {
	switch n.Type {
	case "text":
		m.Shown += n.text()
		return n.text() != ""
	case "emoji":
		m.Shown += ":" + n.Name + ":"
		return n.Name != ""
	case "link":
		m.Shown += cmp.Or(n.text(), n.URL)
		m.Links = append(m.Links, n.URL)
		return n.URL != "" && len(n.URL) <= 3000
	case "date":
		m.Shown += n.Fallback
		return n.Timestamp > 0 && n.Format != ""
	case "broadcast", "user", "usergroup":
		target := n.Range + n.UserID + n.GroupID
		m.Shown += "@" + target
		m.Pings = append(m.Pings, target)
		return target != ""
	}
	return false
}
