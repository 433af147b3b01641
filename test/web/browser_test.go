// Package web_test uses the page, the API and their commands as people do: in Chromium, and from a shell.
package web_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/watcherd/watcherd/test/binary"
)

const patience = 30 * time.Second

func findChromium(t *testing.T) string {
	t.Helper()
	for _, program := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	binary.Lacks(t, "chromium")
	return ""
}

type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser fails the test if a page throws, or breaks its content security policy.
func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// A test's own TLS proxy has a certificate that nobody signed.
		chromedp.IgnoreCertErrors,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		listening.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the page says: %s", message.Text)
			}
		}
	})
	b := browser{t, ctx}
	b.look("light", desktop)
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) open(address string) { b.t.Helper(); b.do(chromedp.Navigate(address)) }

func (b browser) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

func (b browser) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

// shortcut presses a key as a keyboard does. press types it even if the page has taken the key.
func (b browser) shortcut(key string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key}); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// follow does something that loads another page, and waits for that.
func (b browser) follow(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.until(`window.leaving = true`)
	b.do(step)
	b.until(`!window.leaving && document.readyState === "complete"`)
}

func (b browser) submit(selector string) {
	b.t.Helper()
	b.follow(chromedp.Click(chromedp.CSS(selector)))
}

// until waits for a JavaScript expression to be true, across page loads.
func (b browser) until(expression string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	for {
		done, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("(async () => !!("+expression+"))()", chromedp.EvalAwaitPromise))
		if done {
			return
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + document.querySelector(`main`).innerText.replace(/\\s+/g, ` `)"))
			b.t.Fatalf("never true: %s (%v)\nThe page reads:\n%s", expression, err, text)
		}
	}
}

func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.until("document.querySelector(" + strconv.Quote(selector) + ")?.innerText.includes(" + strconv.Quote(text) + ")")
}

func (b browser) lacks(selector string) {
	b.t.Helper()
	b.until("!document.querySelector(" + strconv.Quote(selector) + ")")
}

// The widths of the window.
const (
	desktop = 1240
	phone   = 375
)

func (b browser) look(theme string, width int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 820))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

// inspect checks the present page in both themes and at both widths. With
// SCREENSHOTS set to a folder, it also saves a picture of each.
func (b browser) inspect(name string) {
	b.t.Helper()
	for _, theme := range []string{"dark", "light"} {
		for _, width := range []int64{phone, desktop} {
			b.look(theme, width)
			b.until(`document.documentElement.scrollWidth <= ` + strconv.FormatInt(width, 10))
			b.until(`(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128) === ` + strconv.FormatBool(theme == "dark"))
			if folder := os.Getenv("SCREENSHOTS"); folder != "" {
				b.screenshot(filepath.Join(folder, name+"-"+theme+"-"+strconv.FormatInt(width, 10)+".png"))
			}
		}
	}
	b.until(`[...document.querySelectorAll("input:not([type=hidden]), select, button")].every(
		(control) => control.labels.length || control.ariaLabel || control.matches("button") && control.textContent.trim())`)
}

func (b browser) screenshot(path string) {
	b.t.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(path, picture, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
