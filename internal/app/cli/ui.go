package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/surmise-spe/surmise/provenance"
)

type viewingCommands struct {
	Demo demoCommand `cmd:"" help:"Watch a simulated library, live, in a browser."`
	UI   uiCommand   `cmd:"" name:"ui" help:"Open a stored run in a browser."`
}

type addressFlag struct {
	UI string `name:"ui" placeholder:"ADDRESS" help:"Where to serve the page (default: 127.0.0.1:8080, or a free port)."`
}

type uiCommand struct {
	storeFlag
	addressFlag
}

func (*uiCommand) Help() string {
	return `It serves until Ctrl-C, and keeps up with a run that is adding to the store. Off loopback the page
needs a token: set ` + tokenVariable + `, or use the link that is printed.

Example:

    surmise ui --store run1`
}

func (u *uiCommand) Run(c *console) error {
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	v, err := listenForView(u.UI)
	if err != nil {
		return err
	}
	err = v.serve(c, u.Store, provenance.PageOptions{})
	if err == nil {
		<-ctx.Done()
	}
	return errors.Join(err, v.close())
}
