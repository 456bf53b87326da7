package page

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const (
	redacted = "[redacted]"
	// minSecretLength keeps a flag such as "?v=1" from blanking every digit in the evidence.
	minSecretLength = 8
)

// entry is the host's address, and the secrets that open it.
type entry struct {
	url     *url.URL
	secrets []string
}

func parseEntry(address string) (*entry, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		// The parser's error would quote the token.
		return nil, errors.New("the host's entry address is not a URL")
	}
	e := &entry{url: parsed}
	for _, values := range parsed.Query() {
		for _, value := range values {
			e.addSecret(value)
		}
	}
	return e, nil
}

func (e *entry) addSecret(value string) {
	if len(value) >= minSecretLength {
		e.secrets = append(e.secrets, value, url.QueryEscape(value))
	}
}

func (e *entry) conceal(text string) string {
	for _, secret := range e.secrets {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

// resolve puts a path and query on the host's origin. Even "//name/" stays a path there.
func (e *entry) resolve(path string) (*url.URL, error) {
	resolved, err := url.Parse(e.url.Scheme + "://" + e.url.Host + "/" + strings.TrimPrefix(path, "/"))
	if err != nil {
		return nil, fmt.Errorf("the path is not valid: %w", errors.Unwrap(err))
	}
	resolved.RawQuery = strings.ReplaceAll(resolved.RawQuery, " ", "%20")
	return resolved, nil
}
