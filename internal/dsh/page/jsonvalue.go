package page

import (
	"encoding/json/v2"
	"reflect"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// lookUp follows a dotted path through objects and arrays. A key may itself hold dots.
func lookUp(value any, path string) (any, bool) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		next, found := child(value, path[:end])
		if found && end < len(path) {
			next, found = lookUp(next, path[end+1:])
		}
		if found {
			return next, true
		}
	}
	return nil, false
}

func child(value any, key string) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		next, found := value[key]
		return next, found
	case []any:
		if key == "length" {
			return len(value), true
		}
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(value) {
			return value[i], true
		}
	}
	return nil, false
}

// sameJSON compares as JavaScript would, whichever Go types hold the numbers.
func sameJSON(a, b any) bool {
	normal := func(value any) (decoded any) {
		encoded, err := json.Marshal(value, facts.Encoding)
		if err != nil || json.Unmarshal(encoded, &decoded, facts.Encoding) != nil {
			return value
		}
		return decoded
	}
	return reflect.DeepEqual(normal(a), normal(b))
}

// mapJSON copies a value. Where replace accepts a member, given with its key, its result stands in for that member.
func mapJSON(value any, replace func(key string, member any) (any, bool)) any {
	var walk func(key string, value any) any
	walk = func(key string, value any) any {
		if replacement, ok := replace(key, value); ok {
			return replacement
		}
		switch value := value.(type) {
		case map[string]any:
			object := make(map[string]any, len(value))
			for key, member := range value {
				object[key] = walk(key, member)
			}
			return object
		case []any:
			array := make([]any, len(value))
			for i, member := range value {
				array[i] = walk("", member)
			}
			return array
		}
		return value
	}
	return walk("", value)
}
