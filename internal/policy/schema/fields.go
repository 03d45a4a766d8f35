package schema

import (
	"reflect"
	"strings"
	"sync"
)

// Field is one JSON field of a struct.
type Field struct {
	Name string
	// Type is what the field holds. IsPointer says that it is declared as a pointer to that.
	Type      reflect.Type
	IsPointer bool
	// MergeKey identifies the entries of a list that Kubernetes merges.
	MergeKey string
	// Required says that the Kubernetes type has no way to leave the field out.
	Required bool
}

// fieldsByType caches Fields, as reading a type's tags is slow.
var fieldsByType sync.Map

// Fields returns a struct's JSON fields in their order, inline ones included.
// The caller must not change the slice.
func Fields(t reflect.Type) []Field {
	fields, ok := fieldsByType.Load(t)
	if !ok {
		fields, _ = fieldsByType.LoadOrStore(t, readFields(t))
	}
	return fields.([]Field)
}

func readFields(t reflect.Type) []Field {
	var fields []Field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" {
			// Other untagged fields belong to a type that JSON spells as a scalar, such as IntOrString.
			if f.Anonymous {
				fields = append(fields, Fields(f.Type)...)
			}
			continue
		}
		fieldType := f.Type
		if fieldType.Kind() == reflect.Pointer {
			fieldType = fieldType.Elem()
		}
		fields = append(fields, Field{
			Name:      name,
			Type:      fieldType,
			IsPointer: fieldType != f.Type,
			MergeKey:  f.Tag.Get("patchMergeKey"),
			Required:  options == "" && f.Type.Kind() != reflect.Pointer && f.Type.Kind() != reflect.Slice,
		})
	}
	return fields
}
