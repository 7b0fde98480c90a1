package web

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// A console collects a browser's errors.
type console struct {
	mu    sync.Mutex
	texts []string
}

func (c *console) add(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.texts = append(c.texts, text)
}

func (c *console) errors() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	texts := c.texts
	c.texts = nil
	return texts
}

type chromium struct {
	console
	ctx context.Context
}

func startChromium(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WindowSize(windowWidth, windowHeight), chromedp.WSURLReadTimeout(patience))
	allocator, release := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(release)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	testkit.Must(t, chromedp.Do(ctx, chromedp.EmulateViewport(windowWidth, windowHeight)))
	c := &chromium{ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				c.add(message.Text)
			}
		}
	}()
	return c
}

func (c *chromium) do(step chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	return chromedp.Do(ctx, step)
}

func (c *chromium) navigate(url string) error { return c.do(chromedp.Navigate(url)) }
func (c *chromium) move(x, y float64) error   { return c.do(chromedp.MouseEvent("mouseMoved", x, y)) }
func (c *chromium) click(x, y float64) error  { return c.do(chromedp.MouseClickXY(x, y)) }
func (c *chromium) press(keys string) error   { return c.do(chromedp.KeyEvent(keys)) }

func (c *chromium) drag(x, y, toX, toY float64) error {
	return errors.Join(
		c.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft)),
		c.do(chromedp.MouseEvent("mouseMoved", toX, toY, chromedp.ButtonLeft)),
		c.do(chromedp.MouseEvent("mouseReleased", toX, toY, chromedp.ButtonLeft)),
	)
}

func (c *chromium) evaluate(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}
