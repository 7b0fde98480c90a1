package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// firefox is driven by WebDriver BiDi, which it speaks with no driver between.
type firefox struct {
	console
	ctx    context.Context
	socket *websocket.Conn
	tab    string
	calls  int
}

// An object is the parameters of a command, whose values are of all types.
type object map[string]any

func startFirefox(t *testing.T) browser {
	profile := t.TempDir()
	program := testkit.Program(t, "firefox-esr")
	command := exec.CommandContext(t.Context(), program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	command.Env = append(os.Environ(), "HOME="+profile, "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = patience
	command.Stderr = new(strings.Builder) // so that Wait outlasts its children, which write to the profile
	testkit.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // it is ended by a signal

	var server struct {
		Port int `json:"ws_port"`
	}
	testkit.Eventually(t, "Firefox to listen", func() bool {
		text, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return err == nil && json.Unmarshal(text, &server) == nil
	})
	socket, _, err := websocket.Dial(t.Context(), fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil) //nolint:bodyclose // Dial does
	testkit.Must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() }) // Firefox may have gone first
	socket.SetReadLimit(-1)

	f := &firefox{ctx: t.Context(), socket: socket}
	testkit.Must(t, f.do("session.new", object{"capabilities": object{}}))
	created, err := f.call("browsingContext.create", object{"type": "tab"})
	testkit.Must(t, err)
	f.tab = created.Context
	testkit.Must(t, f.do("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": windowWidth, "height": windowHeight}}))
	testkit.Must(t, f.do("session.subscribe", object{"events": []string{"log.entryAdded"}, "contexts": []string{f.tab}}))
	return f
}

// An outcome has what the tests need of any command's result.
type outcome struct {
	Context          string
	Result           struct{ Value string }
	ExceptionDetails *struct{ Text string }
}

func (f *firefox) call(method string, parameters object) (outcome, error) {
	ctx, cancel := context.WithTimeout(f.ctx, patience)
	defer cancel()
	f.calls++
	err := wsjson.Write(ctx, f.socket, object{"id": f.calls, "method": method, "params": parameters})
	for err == nil {
		var reply struct {
			ID            int
			Type, Message string
			Result        outcome
			Params        struct{ Type, Level, Text string }
		}
		err = wsjson.Read(ctx, f.socket, &reply)
		switch {
		case reply.Params.Type == "javascript" && reply.Params.Level == "error":
			f.add(reply.Params.Text)
		case reply.Type == "error":
			err = fmt.Errorf("%s: %s", method, reply.Message)
		case reply.ID == f.calls:
			return reply.Result, err
		}
	}
	return outcome{}, err
}

func (f *firefox) do(method string, parameters object) error {
	_, err := f.call(method, parameters)
	return err
}

func (f *firefox) navigate(url string) error {
	return f.do("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "interactive"})
}

func (f *firefox) evaluate(expression string) (string, error) {
	o, err := f.call("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": true})
	if o.ExceptionDetails != nil {
		err = errors.New(o.ExceptionDetails.Text)
	}
	return o.Result.Value, err
}

func (f *firefox) perform(device string, actions ...object) error {
	return f.do("input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefox) move(x, y float64) error {
	return f.perform("pointer", object{"type": "pointerMove", "x": x, "y": y})
}

func (f *firefox) click(x, y float64) error { return f.drag(x, y, x, y) }

func (f *firefox) drag(x, y, toX, toY float64) error {
	return f.perform("pointer", object{"type": "pointerMove", "x": x, "y": y}, object{"type": "pointerDown", "button": 0},
		object{"type": "pointerMove", "x": toX, "y": toY}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) press(keys string) error {
	special := strings.NewReplacer(kb.Backspace, "\uE003", kb.Tab, "\uE004", kb.Enter, "\uE006", kb.Escape, "\uE00C",
		kb.ArrowUp, "\uE013", kb.ArrowRight, "\uE014", kb.ArrowDown, "\uE015")
	var actions []object
	for _, key := range special.Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.perform("key", actions...)
}
