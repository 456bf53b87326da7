package redact

import (
	"regexp"
	"sync"
)

// These go by a value's name alone. That takes too much out of a log, and suits the answers of a plugin's routes, which often hold its settings.

const secretWords = `token|secret|passw(?:or)?d|passphrase|credential|authorization|cookie|(?:api|access|private|signing)[-_]?key`

var (
	secretName = lazyRegexp(`(?i)` + secretWords)
	// secretPair finds `key: value` and `key=value` in text that is not JSON, or is JSON cut short.
	secretPair  = lazyRegexp(`(?i)((?:` + secretWords + `)[\w-]*["']?\s*[:=]\s*)(?:"[^"]*"?|'[^']*'?|[^\r\n&<]+)`)
	secretQuery = lazyRegexp(`(?i)([?&][^=&]*(?:` + secretWords + `)[^=&]*=)[^&]*`)
)

// lazyRegexp keeps compilation out of the start-up of commands that request no route.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Pairs conceals the known secrets, and each value in the text that follows a secret's name.
func (r Redactor) Pairs(text string) string {
	return secretPair().ReplaceAllString(r.Conceal(text), "${1}"+Mark)
}

// Address does the same for the query of a URL.
func (r Redactor) Address(address string) string {
	return secretQuery().ReplaceAllString(r.Conceal(address), "${1}"+Mark)
}

// Member does the same for a copy of the decoded JSON value that has the name.
func (r Redactor) Member(name string, value any) any {
	if secretName().MatchString(name) {
		return Mark
	}
	switch value := value.(type) {
	case string:
		return r.Address(value)
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[r.Conceal(key)] = r.Member(key, member)
		}
		return object
	case []any:
		array := make([]any, len(value))
		for i, item := range value {
			array[i] = r.Member("", item)
		}
		return array
	}
	return value
}
