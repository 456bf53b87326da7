package redact

import (
	"reflect"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// maxString bounds each string of a report. Logs hold the long form.
const maxString = 16 << 10

// CleanStrings sanitises and bounds, in place, every string that is reachable from the pointer.
func (r Redactor) CleanStrings(pointer any) { r.cleanValue(reflect.ValueOf(pointer)) }

func (r Redactor) cleanValue(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(words.Cut(r.Clean(value.String()), maxString))
	case reflect.Pointer:
		r.cleanValue(value.Elem())
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(r.cleanCopy(value.Elem()))
		}
	case reflect.Slice:
		for i := range value.Len() {
			r.cleanValue(value.Index(i))
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				r.cleanValue(field)
			}
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			item := r.cleanCopy(value.MapIndex(key))
			value.SetMapIndex(key, reflect.Value{})
			value.SetMapIndex(r.cleanCopy(key), item)
		}
	default:
	}
}

func (r Redactor) cleanCopy(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	r.cleanValue(copied)
	return copied
}
