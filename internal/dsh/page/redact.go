package page

import (
	"encoding/json/v2"

	"github.com/org/dsh-testkit/internal/container/facts"
)

const secretWords = `token|secret|passw(?:or)?d|passphrase|credential|authorization|cookie|(?:api|access|private|signing)[-_]?key`

var (
	secretKey = lazyRegexp(`(?i)` + secretWords)
	// secretPair finds `key: value` and `key=value` in text that is not JSON, or is JSON cut short.
	secretPair  = lazyRegexp(`(?i)((?:` + secretWords + `)[\w-]*["']?\s*[:=]\s*)(?:"[^"]*"?|'[^']*'?|[^\r\n&<]+)`)
	secretQuery = lazyRegexp(`(?i)([?&][^=&]*(?:` + secretWords + `)[^=&]*=)[^&]*`)
)

// redactAt copies the JSON value found at a dotted path, without the host's secrets and those under secret-looking keys.
func (e *entry) redactAt(path string, value any) any {
	if secretKey().MatchString(path) {
		return redacted
	}
	clean := mapJSON(value, func(key string, member any) (any, bool) {
		if secretKey().MatchString(key) {
			return redacted, true
		}
		text, isText := member.(string)
		return e.conceal(redactQuery(text)), isText
	})
	// The launch token may be a key, too.
	if encoded, err := json.Marshal(clean, facts.Encoding); err == nil && e.conceal(string(encoded)) != string(encoded) {
		return e.conceal(string(encoded))
	}
	return clean
}

func (e *entry) redactText(text string) string {
	return secretPair().ReplaceAllString(e.conceal(text), "${1}"+redacted)
}

func redactQuery(address string) string {
	return secretQuery().ReplaceAllString(address, "${1}"+redacted)
}
