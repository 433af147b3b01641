package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/model"
)

const (
	// mostWaits bounds the waits that are shown at once.
	mostWaits = 8
	// heartbeat keeps a CI system from taking a long wait for a hung job.
	heartbeat = 30 * time.Second
	// logPause is the least time between two lines about one wait.
	logPause = 5 * time.Second
)

// Progress shows what a gate still waits for: redrawn in place on a terminal, and as plain lines in a log.
type Progress struct {
	out io.Writer
	// size gives the terminal's columns and rows. It is nil for a log.
	size    func() (width, height int)
	styles  *lipgloss.Renderer
	timeout time.Duration

	// drawn is the block on the screen.
	drawn string
	// logged holds the last line about each wait, and when it was written.
	logged   map[string]logLine
	loggedAt time.Duration
}

type logLine struct {
	text string
	at   time.Duration
}

// NewProgress writes to a log if size is nil.
func NewProgress(out io.Writer, size func() (width, height int), timeout time.Duration) *Progress {
	return &Progress{out: runnerSafe{out}, size: size, styles: lipgloss.NewRenderer(out), timeout: timeout, logged: map[string]logLine{}}
}

// Say prints a line that stays.
func (p *Progress) Say(text string) {
	p.Clear()
	fmt.Fprintln(p.out, p.styles.NewStyle().Faint(true).Render("watcherd: "+model.Printable(text)))
}

// Clear takes the live block off the screen.
func (p *Progress) Clear() { p.draw("") }

type wait struct {
	key, text string
	lasted    time.Duration
}

func waitsOf(result gate.Result) []wait {
	var waits []wait
	for _, item := range result.Items {
		if item.State == gate.Waiting || item.State == gate.Unknown {
			waits = append(waits, wait{item.Resource.ID, title(item) + ": " + detail(item), item.For})
		}
	}
	// Every read begins with scopes that are not listed yet.
	if result.Elapsed >= time.Second {
		for _, unread := range result.Unread {
			key, _, _ := strings.Cut(unread, " ")
			waits = append(waits, wait{key, unread, result.Elapsed})
		}
	}
	return waits
}

// Show takes the verdict so far.
func (p *Progress) Show(result gate.Result) {
	waits := waitsOf(result)
	status := fmt.Sprintf("%s of %s: %d working, %d to wait for", clock(result.Elapsed), clock(p.timeout), result.Count(gate.Verified), len(waits))
	if len(waits) == 0 && result.Count(gate.Verified) > 0 {
		status = fmt.Sprintf("%s of %s: %d working; making sure that it lasts", clock(result.Elapsed), clock(p.timeout), result.Count(gate.Verified))
	}
	if p.size == nil {
		p.log(result.Elapsed, status, waits)
		return
	}
	width, height := p.size()
	// A line that wrapped, or scrolled away, could not be erased.
	fit := p.styles.NewStyle().MaxWidth(max(width-1, 1))
	lines := []string{fit.Bold(true).Render(status)}
	shown := min(len(waits), mostWaits, max(height-3, 0))
	for _, w := range waits[:shown] {
		lines = append(lines, fit.Render(p.styles.NewStyle().Foreground(lipgloss.Color("6")).Render(fmt.Sprintf("%6s", clock(w.lasted)))+"  "+model.Printable(w.text)))
	}
	if len(waits) > shown {
		lines = append(lines, fit.Render(fmt.Sprintf("        and %d more", len(waits)-shown)))
	}
	p.draw(strings.Join(lines, "\n") + "\n")
}

func (p *Progress) draw(block string) {
	if block == p.drawn {
		return
	}
	var erase string
	if p.drawn != "" {
		erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(p.drawn, "\n"))
	}
	fmt.Fprint(p.out, erase+block)
	p.drawn = block
}

func (p *Progress) log(elapsed time.Duration, status string, waits []wait) {
	beat := elapsed-p.loggedAt >= heartbeat
	if beat {
		p.Say(status)
		p.loggedAt = elapsed
	}
	for _, w := range waits[:min(len(waits), mostWaits)] {
		last, known := p.logged[w.key]
		if !known || beat || w.text != last.text && elapsed-last.at >= logPause {
			p.Say("waiting " + clock(w.lasted) + "  " + w.text)
			p.logged[w.key], p.loggedAt = logLine{w.text, elapsed}, elapsed
		}
	}
}

func clock(d time.Duration) string {
	seconds := int(d.Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
