package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

// patience is how long anything may take on a machine that is busy.
const patience = time.Minute

var closeBrowser = func() {}

func TestMain(m *testing.M) {
	testenv.OwnState(m).Run()
	closeBrowser()
}

// browser starts the one that all tests share.
var browser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.StartTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"))
	if os.Geteuid() == 0 { // or it does not start
		opts = append(opts, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), opts...)
	ctx, _ := chromedp.NewContext(allocator)
	closeBrowser = func() {
		_ = chromedp.Cancel(ctx) // release ends it anyway
		release()
	}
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
	value, err := run(p, chromedp.Poll[T](expression, chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(patience)))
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

// click uses the mouse, once the element can be clicked and nothing covers it. If
// the page moves between the aim and the click, that one is dropped, and it aims again.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	for range 10 {
		p.idle()
		at := await[[2]float64](p, `(e => {
			if (!e || e.disabled) return false;
			e.scrollIntoView({block: "center"});
			const r = e.getBoundingClientRect(), at = [r.x + r.width / 2, r.y + r.height / 2];
			if (!e.contains(document.elementFromPoint(...at))) return false;
			window.aim = {hit: false, over: new AbortController()};
			addEventListener("click", event => {
				aim.hit = e.contains(event.target);
				if (!aim.hit) event.preventDefault(), event.stopPropagation();
			}, {capture: true, signal: aim.over.signal});
			return at;
		})(`+finding(selector, text)+`)`)
		p.do(chromedp.MouseClickXY(at[0], at[1]))
		if eval[bool](p, `aim.over.abort(), aim.hit`) {
			return
		}
	}
	p.t.Fatalf("%s %q never held still for a click", selector, text)
}

// fill types over what a field holds.
func (p *tab) fill(selector, keys string) {
	p.t.Helper()
	p.click(selector, "")
	eval[bool](p, `document.activeElement.select(), true`)
	p.do(chromedp.KeyEvent(keys))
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
