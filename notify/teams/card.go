package teams

import (
	"strings"
	"unicode/utf8"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/oneway"
)

// largestMessage leaves room under Teams' limit of about 28 KB for what the workflow adds.
const largestMessage = 24_000

type message struct {
	Type        string       `json:"type"`
	Attachments []attachment `json:"attachments"`
}

type attachment struct {
	ContentType string `json:"contentType"`
	Content     card   `json:"content"`
}

type card struct {
	Type    string   `json:"type"`
	Version string   `json:"version"`
	Body    []block  `json:"body"`
	Actions []action `json:"actions,omitempty"`
}

// block is a RichTextBlock. A TextBlock would read its text as Markdown.
type block struct {
	Type    string `json:"type"`
	Spacing string `json:"spacing,omitempty"`
	Inlines []run  `json:"inlines"`
}

type run struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Weight string `json:"weight,omitempty"`
	Color  string `json:"color,omitempty"`
	Font   string `json:"fontType,omitempty"`
}

type action struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// messageOf cuts each row to the longest number of characters.
func messageOf(n oneway.Notice, longest int) message {
	c := card{Type: "AdaptiveCard", Version: "1.4"}
	add := func(spacing string, runs ...run) {
		for i := range runs {
			// {{ begins a card's date functions. A zero-width space keeps them text.
			runs[i].Type, runs[i].Text = "TextRun", strings.NewReplacer("{{DATE(", "{\u200b{DATE(", "{{TIME(", "{\u200b{TIME(").Replace(runs[i].Text)
		}
		c.Body = append(c.Body, block{Type: "RichTextBlock", Spacing: spacing, Inlines: runs})
	}
	title := run{Text: model.Clip(n.Title, longest), Weight: "Bolder"}
	switch {
	case n.Event == oneway.Ended || n.Event == oneway.Report:
		add("", title)
	case n.Severity == model.Critical:
		add("", run{Text: "Critical: ", Weight: "Bolder", Color: "Attention"}, title)
	default:
		add("", run{Text: "Warning: ", Weight: "Bolder", Color: "Warning"}, title)
	}
	for _, row := range n.Rows {
		label, value := run{Text: row.Label + ": ", Weight: "Bolder"}, run{Text: model.Clip(row.Text, longest)}
		if row.Verbatim {
			value = run{Text: lastLines(row.Text, longest), Font: "Monospace"}
		}
		if !strings.Contains(value.Text, "\n") {
			add("Small", label, value)
			continue
		}
		add("Small", label)
		for line := range strings.SplitSeq(value.Text, "\n") {
			add("None", run{Text: line + " ", Font: value.Font})
		}
	}
	for _, link := range n.Links {
		if len(link.URL) <= longest {
			c.Actions = append(c.Actions, action{Type: "Action.OpenUrl", Title: link.Label, URL: link.URL})
		}
	}
	return message{Type: "message", Attachments: []attachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: c}}}
}

// lastLines keeps the whole lines that fit: a log's error comes last, and half a command can do harm.
func lastLines(text string, longest int) string {
	for utf8.RuneCountInString(text) > longest {
		var found bool
		if _, text, found = strings.Cut(text, "\n"); !found {
			return "(too long to show here)"
		}
	}
	return text
}
