package template

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// crdDefaults are the values that the operator's CRDs give to absent fields,
// other than those that are a Go type's zero value.
var crdDefaults = map[reflect.Type]map[string]string{
	reflect.TypeFor[corev1.ContainerPort]():         {"protocol": "TCP"},
	reflect.TypeFor[corev1.GRPCAction]():            {"service": ""},
	reflect.TypeFor[corev1.FileKeySelector]():       {"optional": "false"},
	reflect.TypeFor[corev1.AzureDiskVolumeSource](): {"fsType": "ext4", "readOnly": "false"},
	reflect.TypeFor[corev1.ISCSIVolumeSource]():     {"iscsiInterface": "default"},
	reflect.TypeFor[corev1.RBDVolumeSource]():       {"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"},
	reflect.TypeFor[corev1.ScaleIOVolumeSource]():   {"fsType": "xfs", "storageMode": "ThinProvisioned"},
	specType: {"securityProfile": "restricted"},
}

// SameMeaning reports whether the operator makes the same of two objects that
// are shaped like a Workspace. Either may be nil.
//
// It walks the two beside their Go types and does not decode them, as a
// tenant's quantity can take the library minutes to parse.
func SameMeaning(a, b object.Node) bool {
	return same(a, b, shapeType)
}

// same compares two values that the operator would decode into the Go type t.
func same(a, b object.Node, t reflect.Type) bool {
	if object.Equal(a, b) {
		return true
	}
	if t.Kind() == reflect.Pointer {
		// Only a pointer tells a zero value from an absent one.
		return object.Absent(a) == object.Absent(b) && same(a, b, t.Elem())
	}
	a, b = orNull(a), orNull(b)
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return sameQuantity(a, b)
	case a.Kind() != b.Kind() && !object.Absent(a) && !object.Absent(b):
		return false
	case a.Kind() == object.List || b.Kind() == object.List:
		return t.Kind() == reflect.Slice && sameEntries(entries(a), entries(b), t.Elem())
	case a.Kind() == object.Map || b.Kind() == object.Map:
		differs := func(key string) bool { return !sameField(a.Get(key), b.Get(key), t, key) }
		return !slices.ContainsFunc(a.Keys(), differs) && !slices.ContainsFunc(missingKeys(a, b), differs)
	}
	return isZero(a) && isZero(b)
}

// sameField compares the values that two structs or maps of type parent have under key.
func sameField(a, b object.Node, parent reflect.Type, key string) bool {
	if object.Equal(a, b) {
		return true
	}
	if parent.Kind() == reflect.Map {
		return same(a, b, reflect.PointerTo(parent.Elem()))
	}
	fallback, hasDefault := crdDefaults[parent][key]
	if hasDefault {
		return textOr(a, fallback) == textOr(b, fallback)
	}
	t := fieldType(parent, key)
	return t != nil && same(a, b, t)
}

// fieldType returns the declared type of a struct's JSON field, or nil.
func fieldType(parent reflect.Type, key string) reflect.Type {
	if parent.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range schema.Fields(parent) {
		switch {
		case field.Name != key:
		case field.IsPointer:
			return reflect.PointerTo(field.Type)
		default:
			return field.Type
		}
	}
	return nil
}

// sameEntries compares two lists in order.
func sameEntries(a, b []object.Node, t reflect.Type) bool {
	if t == containerType {
		// The operator supplies this entry, so listing only its name says nothing.
		bare := object.NewMap(object.Field{Key: "name", Value: object.NewString(PulumiContainer)})
		isBare := func(entry object.Node) bool { return same(entry, bare, t) }
		a, b = slices.DeleteFunc(a, isBare), slices.DeleteFunc(b, isBare)
	}
	return slices.EqualFunc(a, b, func(a, b object.Node) bool { return same(a, b, t) })
}

// sameQuantity compares by amount, so 0.5 is 500m.
func sameQuantity(a, b object.Node) bool {
	first, errFirst := storage.ParseQuantity(textOr(a, "0"))
	second, errSecond := storage.ParseQuantity(textOr(b, "0"))
	return errFirst == nil && errSecond == nil && first.Cmp(second) == 0
}

func entries(list object.Node) []object.Node {
	items := make([]object.Node, list.Len())
	for i := range items {
		items[i] = list.Index(i)
	}
	return items
}

// missingKeys returns the keys of b that a lacks.
func missingKeys(a, b object.Node) []string {
	return slices.DeleteFunc(slices.Clone(b.Keys()), func(key string) bool { return a.Get(key) != nil })
}

func orNull(n object.Node) object.Node {
	if n == nil {
		return object.NewScalar(object.Null, "")
	}
	return n
}

func textOr(n object.Node, fallback string) string {
	if object.Absent(n) {
		return fallback
	}
	return n.Text()
}

// isZero reports whether Go would read the scalar as it reads an absent field.
func isZero(scalar object.Node) bool {
	zero := map[object.Kind]string{object.Bool: "false", object.Number: "0"}
	return scalar.Text() == zero[scalar.Kind()]
}
