package fields

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
)

// structField is what a struct's field is in JSON.
type structField struct {
	index int
	name  string
	// inlined says that it adds its members to its parent's.
	inlined bool
	// optionalStruct says that it is a struct that is tagged omitempty or omitzero.
	optionalStruct bool
}

// structFields maps a reflect.Type to its fields, since parsing tags would cost more than encoding.
var structFields sync.Map

func fieldsOf(t reflect.Type) (all []structField) {
	if known, ok := structFields.Load(t); ok {
		return known.([]structField)
	}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		isStruct := field.Type.Kind() == reflect.Struct
		pointsToStruct := field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct
		if field.IsExported() || field.Anonymous {
			all = append(all, structField{
				index: field.Index[0], name: cmp.Or(name, field.Name),
				inlined:        field.Anonymous && name == "" && (isStruct || pointsToStruct),
				optionalStruct: isStruct && strings.Contains(options, "omit"),
			})
		}
	}
	structFields.Store(t, all)
	return all
}

// copyField is copyMember for two structs.
func copyField(dst, src reflect.Value, name string) {
	for _, field := range fieldsOf(dst.Type()) {
		switch to, from := dst.Field(field.index), src.Field(field.index); {
		case field.name == name && !field.inlined:
			to.Set(from)
		case !field.inlined:
		case to.Kind() == reflect.Struct:
			copyField(to, from, name)
		case !to.IsNil() || !from.IsNil():
			// The field may be in an embedded pointer, whose target dst shares.
			own := copyOfTarget(to)
			if copyField(own, copyOfTarget(from), name); !to.IsNil() || !own.IsZero() {
				to.Set(own.Addr())
			}
		}
	}
}

func copyOfTarget(pointer reflect.Value) reflect.Value {
	target := reflect.New(pointer.Type().Elem()).Elem()
	if !pointer.IsNil() {
		target.Set(pointer.Elem())
	}
	return target
}
