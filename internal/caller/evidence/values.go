package evidence

import (
	"reflect"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// maxString bounds each string of a report. Logs hold the long form.
const maxString = 16 << 10

// CleanStrings sanitises and bounds, in place, every string that is reachable from the pointer.
func (s Sanitizer) CleanStrings(pointer any) { s.cleanValue(reflect.ValueOf(pointer)) }

func (s Sanitizer) cleanValue(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(words.Cut(s.Clean(value.String()), maxString))
	case reflect.Pointer:
		s.cleanValue(value.Elem())
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(s.cleanCopy(value.Elem()))
		}
	case reflect.Slice:
		for i := range value.Len() {
			s.cleanValue(value.Index(i))
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				s.cleanValue(field)
			}
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			item := s.cleanCopy(value.MapIndex(key))
			value.SetMapIndex(key, reflect.Value{})
			value.SetMapIndex(s.cleanCopy(key), item)
		}
	default:
	}
}

func (s Sanitizer) cleanCopy(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	s.cleanValue(copied)
	return copied
}
