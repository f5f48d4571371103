package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

// patience is how long anything may take on a machine that is busy.
const patience = time.Minute

const pollInterval = 20 * time.Millisecond

// hurry shortens the page's pause between two loads, which a test would otherwise sit out after each change.
const hurry = `{
	const wait = setTimeout;
	window.setTimeout = (f, ms, ...args) => wait(f, f.name === "refresh" ? Math.min(ms, 250) : ms, ...args);
}`

// cleanups run after all tests, for what those share.
var cleanups []func()

func TestMain(m *testing.M) {
	testenv.OwnState(m).Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
}

// browser starts the one that all tests share.
var browser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.StartTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("process-per-site", true), chromedp.Flag("disable-smooth-scrolling", true))
	if os.Geteuid() == 0 { // or it does not start
		opts = append(opts, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), opts...)
	ctx, _ := chromedp.NewContext(allocator)
	cleanups = append(cleanups, func() {
		_ = chromedp.Cancel(ctx) // release ends it anyway
		release()
	})
	return ctx, chromedp.Do(ctx)
})

// A tab fails its test on an error in a script, and on a breach of the content policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) *tab {
	t.Helper()
	testenv.Need(t, "chromium")
	parent, err := browser()
	require.NoError(t, err)
	ctx, cancel := chromedp.NewContext(parent)
	require.NoError(t, chromedp.Do(ctx))

	var console sync.WaitGroup
	messages := chromedp.Console(ctx)
	console.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" { // a refusal by the server is no error of the page
				t.Errorf("in the console: %s", m)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		console.Wait()
	})

	p := &tab{t, ctx}
	p.do(command(func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		return err
	}), command(func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: hurry})
		return err
	}), chromedp.EmulateViewport(1200, 800), chromedp.Navigate(url))
	return p
}

func command(f func(context.Context) error) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error { return f(ctx) })
}

func run[T any](p *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	_, err := run(p, chromedp.Steps(steps...))
	require.NoError(p.t, err)
}

func eval[T any](p *tab, expression string) T {
	p.t.Helper()
	value, err := run(p, chromedp.Evaluate[T](expression))
	require.NoError(p.t, err, expression)
	return value
}

// await returns the value of the expression once that is true, or an object.
func await[T any](p *tab, expression string) T {
	p.t.Helper()
	value, err := run(p, chromedp.Poll[T](expression, chromedp.WithPollingInterval(pollInterval), chromedp.WithPollingTimeout(patience)))
	if err != nil {
		p.t.Fatalf("%v, waiting for\n%s\non a page that says\n%s", err, expression, eval[string](p, `document.body.innerText.replace(/\n+/g, " | ")`))
	}
	return value
}

func literal[T any](value T) string {
	data, _ := json.Marshal(value) // it is a string, or a list of them
	return string(data)
}

// finding is an expression for the first visible element that has the text.
func finding(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s))`, literal(selector), literal(text))
}

// sees waits for an element with each of the texts.
func (p *tab) sees(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range append(texts, "") {
		await[bool](p, "Boolean("+finding(selector, text)+")")
	}
}

// lists waits until the elements have exactly these texts, in this order.
func (p *tab) lists(selector string, texts ...string) {
	p.t.Helper()
	await[bool](p, fmt.Sprintf(`JSON.stringify([...document.querySelectorAll(%s)].map(e => e.textContent)) === JSON.stringify(%s)`,
		literal(selector), literal(append([]string{}, texts...))))
}

func (p *tab) idle() {
	p.t.Helper()
	await[bool](p, `!document.querySelector("[aria-busy]")`)
}

// aim returns the middle of the element, once that can be clicked and nothing covers it.
func (p *tab) aim(selector, text string) (x, y float64) {
	p.t.Helper()
	at := await[[2]float64](p, `(e => {
		if (!e || e.disabled || e.getAnimations().length > 0) return false;
		e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(), at = [r.x + r.width / 2, r.y + r.height / 2];
		window.target = e;
		return e.contains(document.elementFromPoint(...at)) && at;
	})(`+finding(selector, text)+`)`)
	return at[0], at[1]
}

// click waits until earlier changes are saved, and uses the mouse.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	p.idle()
	p.clickNow(selector, text)
}

// clickNow returns where it has clicked. If the page moves between the aim and the click,
// that one is dropped, and it aims again.
func (p *tab) clickNow(selector, text string) (x, y float64) {
	p.t.Helper()
	for range 10 {
		x, y = p.aim(selector, text)
		eval[bool](p, `window.hit = false, addEventListener("click", event => {
			window.hit = target.contains(event.target) && !event.cancelBubble;
			if (!hit) event.preventDefault(), event.stopPropagation();
		}, {capture: true, once: true}), true`)
		p.do(chromedp.MouseClickXY(x, y))
		if eval[bool](p, "hit") {
			return x, y
		}
	}
	p.t.Fatalf("%s %q never held still for a click", selector, text)
	return 0, 0
}

// doubleClick lets the first click take its full effect before the second, which is the worst case.
func (p *tab) doubleClick(selector, text string) {
	p.t.Helper()
	p.idle()
	x, y := p.clickNow(selector, text)
	p.idle()
	await[bool](p, `document.getAnimations().length === 0`)
	require.True(p.t, eval[bool](p, fmt.Sprintf(`Boolean(document.elementFromPoint(%f, %f).closest("[data-acts]"))`, x, y)), "another button is there now")
	p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	p.idle()
}

// inView waits until the element is on the screen, with nothing over its top or its bottom.
func (p *tab) inView(element string) {
	p.t.Helper()
	await[bool](p, `(e => {
		const r = e?.getBoundingClientRect();
		return Boolean(r) && [r.top + 3, r.bottom - 3].every(y => e.contains(document.elementFromPoint(r.x + r.width / 2, y)));
	})(`+element+`)`)
}

func (p *tab) hasValue(selector, value string) {
	p.t.Helper()
	await[bool](p, fmt.Sprintf(`document.querySelector(%s)?.value.trim() === %s`, literal(selector), literal(value)))
}

func (p *tab) back() {
	p.t.Helper()
	eval[bool](p, "history.back(), true")
}

// fill pastes over what a field holds. A carriage return at the end of the text presses Enter.
func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.idle()
	await[bool](p, `(e => (e?.focus(), e?.select(), Boolean(e)))(`+finding(selector, "")+`)`)
	text, enter := strings.CutSuffix(text, "\r")
	p.do(command(func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
		return err
	}))
	if enter {
		p.do(chromedp.KeyEvent(kb.Enter))
	}
}

func (p *tab) choose(selector, value string) {
	p.t.Helper()
	p.sees(selector)
	chosen := eval[string](p, fmt.Sprintf(`(e => (e.value = %s, e.dispatchEvent(new Event("change")), e.value))(%s)`, literal(value), finding(selector, "")))
	require.Equal(p.t, value, chosen)
}

// markup would add elements, if a page ever took it for more than text.
const markup = `<img src=x onerror=alert(1)><b id="injected">&amp;</b>`

func (p *tab) hasNoMarkup() {
	p.t.Helper()
	assert.Zero(p.t, eval[int](p, `document.querySelectorAll("main img, #toast img, #who img, #injected").length`))
}
