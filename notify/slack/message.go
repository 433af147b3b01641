package slack

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/httpurl"
)

const (
	// maxText is in bytes, after escaping: chat.update refuses more than 4,000.
	maxText = 3900
	maxURL  = 1000
	// mostMentions bounds a message that gathers the alerts of many routes.
	mostMentions = 30
)

// message is ready to send. Text is for notifications and screen readers, or all there is.
type message struct {
	Text   string          `json:"text"`
	Blocks []slackgo.Block `json:"blocks,omitempty"`
}

func (m message) digest() string {
	encoded, _ := json.Marshal(m)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

// renderer writes one destination's messages.
type renderer struct {
	// plain leaves out the blocks.
	plain            bool
	threads, buttons bool
	externalURL      string
}

// draft builds a message as rich text, and as plain text beside it. Slack
// parses nothing in rich text, so outside text can neither ping nor format, and
// a command keeps its every character. Markdown has no escape for a backtick.
type draft struct {
	renderer
	parts []slackgo.RichTextElement
	// line is the paragraph being written.
	line      []slackgo.RichTextSectionElement
	plainText strings.Builder
	actions   []slackgo.BlockElement
	// ping is the mentions, as plain text has them.
	ping string
}

func (d *draft) add(element slackgo.RichTextSectionElement, plain string) {
	d.line = append(d.line, element)
	d.plainText.WriteString(plain)
}

func (d *draft) styled(text string, style *slackgo.RichTextSectionTextStyle) {
	// Slack refuses an empty element.
	if text != "" {
		d.add(slackgo.NewRichTextSectionTextElement(text, style), text)
	}
}

func (d *draft) text(text string) { d.styled(text, nil) }
func (d *draft) bold(text string) { d.styled(text, &slackgo.RichTextSectionTextStyle{Bold: true}) }

func (d *draft) emoji(name string) {
	d.add(&slackgo.RichTextSectionEmojiElement{Type: slackgo.RTSEEmoji, Name: name}, "")
	d.add(slackgo.NewRichTextSectionTextElement(" ", nil), "")
}

// newLine begins a line, with a label if there is one.
func (d *draft) newLine(label string) {
	if len(d.line) > 0 {
		d.text("\n")
	}
	d.bold(label)
}

// date is shown in each reader's own time zone.
func (d *draft) date(t time.Time) {
	utc := t.UTC().Format("2 Jan 2006 15:04 UTC")
	d.add(slackgo.NewRichTextSectionDateElement(t.Unix(), "{date_short_pretty} at {time}", nil, &utc), utc)
}

func isLink(url string) bool {
	return len(url) <= maxURL && httpurl.Valid(url) && url == model.Printable(url) && !strings.Contains(url, " ")
}

// link takes a URL that passed isLink.
func (d *draft) link(url, label string) {
	d.add(slackgo.NewRichTextSectionLinkElement(url, label, nil), label+" "+url)
}

// mention takes an id that passed IsID.
func (d *draft) mention(id string) {
	d.add(slackgo.NewRichTextSectionTextElement(" ", nil), "")
	if strings.HasPrefix(id, "S") {
		d.add(slackgo.NewRichTextSectionUserGroupElement(id), "")
		d.ping += " <!subteam^" + id + ">"
	} else {
		d.add(slackgo.NewRichTextSectionUserElement(id, nil), "")
		d.ping += " <@" + id + ">"
	}
}

// onCall mentions the people and groups that the routes name.
func (d *draft) onCall(ids []string) {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return !IsID(id) })
	if len(ids) > 0 {
		d.newLine("On call:")
	}
	for _, id := range ids[:min(len(ids), mostMentions)] {
		d.mention(id)
	}
}

// button adds nothing unless Socket Mode is on.
func (d *draft) button(action, label, value string) {
	if d.buttons {
		d.actions = append(d.actions, slackgo.NewButtonBlockElement(action, value, slackgo.NewTextBlockObject(slackgo.PlainTextType, label, false, false)))
	}
}

func (d *draft) code(text string) {
	d.endParagraph()
	d.parts = append(d.parts, &slackgo.RichTextPreformatted{
		Type:     slackgo.RTEPreformatted,
		Elements: []slackgo.RichTextSectionElement{slackgo.NewRichTextSectionTextElement(text, nil)},
	})
	d.plainText.WriteString("\n" + text + "\n")
}

func (d *draft) endParagraph() {
	if len(d.line) > 0 {
		d.parts = append(d.parts, slackgo.NewRichTextSection(d.line...))
		d.line = nil
	}
}

func (d *draft) finish() message {
	text := strings.TrimSpace(d.plainText.String())
	if d.plain {
		return message{Text: escapeWithin(text, maxText-len(d.ping)) + d.ping}
	}
	d.endParagraph()
	headline, _, _ := strings.Cut(text, "\n")
	blocks := []slackgo.Block{slackgo.NewRichTextBlock("", d.parts...)}
	if len(d.actions) > 0 {
		blocks = append(blocks, slackgo.NewActionBlock("", d.actions...))
	}
	return message{Text: escape(headline), Blocks: blocks}
}

func escapeMarkup(text string) string {
	return slackutilsx.EscapeMessage(strings.ReplaceAll(text, "`", "ˋ"))
}

// escape makes top-level text safe, since an edit may parse it as Markdown. If the
// text is too long it drops whole lines, since half a command can do harm.
func escape(text string) string { return escapeWithin(text, maxText) }

func escapeWithin(text string, room int) string {
	if text = escapeMarkup(text); len(text) <= room {
		return text
	}
	text = text[:room]
	if end := strings.LastIndexByte(text, '\n'); end > 0 {
		text = text[:end+1]
	}
	return strings.ToValidUTF8(text, "") + "…"
}
