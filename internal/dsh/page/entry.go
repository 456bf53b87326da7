package page

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/redact"
)

// entry is the host's address, and the secrets that open it.
type entry struct {
	url *url.URL
	redact.Redactor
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

func (e *entry) addSecret(value string) { e.Redactor = e.With(value, url.QueryEscape(value)) }

// resolve puts a path and query on the host's origin. Even "//name/" stays a path there.
func (e *entry) resolve(path string) (*url.URL, error) {
	resolved, err := url.Parse(e.url.Scheme + "://" + e.url.Host + "/" + strings.TrimPrefix(path, "/"))
	if err != nil {
		return nil, fmt.Errorf("the path is not valid: %w", errors.Unwrap(err))
	}
	resolved.RawQuery = strings.ReplaceAll(resolved.RawQuery, " ", "%20")
	return resolved, nil
}
