package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/loopback"
)

// policy lets the page load only its own files, and forbids it to make markup of text.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// A guard turns away the requests that must not be answered. The page's own files
// hold nothing of a run, so they need no token and can ask the user for it.
type guard struct {
	token string
	// checkHost stops another site from pointing its own name at this machine.
	checkHost bool
	next      http.Handler
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	wantsData := strings.HasPrefix(r.URL.Path, "/api/")
	switch {
	case g.checkHost && !namesLoopback(r.Host):
		refuse(w, http.StatusForbidden, "this page answers only to localhost and loopback addresses")
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed, "nothing here can be changed")
	case wantsData && strings.HasSuffix(r.Header.Get("Sec-Fetch-Site"), "-site"):
		refuse(w, http.StatusForbidden, "other sites' pages may not ask")
	case wantsData && g.token != "" && !loopback.Bears(r, g.token):
		header.Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, "this run needs its token")
	default:
		g.next.ServeHTTP(w, r)
	}
}

func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}
