package endpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Standard is the location of standard input, or of standard output.
const Standard = "-"

// Expand replaces each ${NAME} with that environment variable, which must be
// set. The result may hold a password: show users the text as they wrote it.
func Expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			return "", errors.New("a ${ in a location has no closing }")
		}
		value, set := os.LookupEnv(name)
		if !set {
			return "", fmt.Errorf("the environment variable %s is not set", name)
		}
		out.WriteString(value)
		text = rest
	}
}

// Scheme returns a URL's scheme in lower case, or "" for a path.
func Scheme(location string) string {
	scheme, _, found := strings.Cut(location, "://")
	if !found || len(scheme) < 2 || strings.ContainsAny(scheme, `/\ `) {
		return ""
	}
	return strings.ToLower(scheme)
}

// Resolve expands a location and, if it is then a relative path, puts base
// before it.
func Resolve(base, location string) (string, error) {
	location, err := Expand(location)
	if err != nil || location == "" || location == Standard || Scheme(location) != "" || filepath.IsAbs(location) {
		return location, err
	}
	return filepath.Join(base, location), nil
}

// Hidden is shown in place of a secret.
const Hidden = "xxxxx"

// Redact returns a location fit to print or store: a URL's password, and its
// parameters that are named like secrets, are hidden. A value that is only a
// ${NAME} gives nothing away, and stays. The URL need not be well formed.
func Redact(location string) string {
	if Scheme(location) == "" {
		return location
	}
	scheme, rest, _ := strings.Cut(location, "://")
	// Parameters go first, since an @ in one would be taken for the password's end.
	if address, query, found := strings.Cut(rest, "?"); found {
		rest = address + "?" + redactQuery(query)
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if user, password, found := strings.Cut(rest[:at], ":"); found {
			rest = user + ":" + hide(password) + rest[at:]
		}
	}
	return scheme + "://" + rest
}

func redactQuery(query string) string {
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if name, value, found := strings.Cut(parameter, "="); found && IsSecret(name) {
			parameters[i] = name + "=" + hide(value)
		}
	}
	return strings.Join(parameters, "&")
}

// IsSecret reports whether a parameter or option is named like a secret.
func IsSecret(name string) bool {
	name = strings.ToLower(name)
	for _, word := range []string{"pass", "pwd", "token", "secret", "apikey", "api_key"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	return false
}

// IsVariable reports whether text is one ${NAME} and nothing else.
func IsVariable(text string) bool {
	return strings.HasPrefix(text, "${") && strings.Index(text, "}") == len(text)-1
}

func hide(secret string) string {
	if IsVariable(secret) {
		return secret
	}
	return Hidden
}
