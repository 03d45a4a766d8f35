package object

import "strings"

// IsEmptyMap reports whether n is a map without keys. n may be nil.
func IsEmptyMap(n Node) bool {
	return n != nil && n.Kind() == Map && len(n.Keys()) == 0
}

// CountValues counts the fields under n, at any depth, that are not themselves maps.
// It runs for every Stack of every call, so it does without the paths that Walk builds.
func CountValues(n Node) int {
	if n == nil {
		return 0
	}
	count := 0
	for _, key := range n.Keys() {
		if n.Get(key).Kind() != Map {
			count++
		}
		count += CountValues(n.Get(key))
	}
	for i := range n.Len() {
		count += CountValues(n.Index(i))
	}
	return count
}

// Items returns the objects that a list holds, such as a List, a StackList or a
// ResourceList. An object whose kind only happens to end in List has a name and no items.
func Items(obj Node) (items []Node, isList bool) {
	list := Lookup(obj, "items")
	if !strings.HasSuffix(StringAt(obj, "kind"), "List") || list == nil && StringAt(obj, "metadata", "name") != "" {
		return nil, false
	}
	return Entries(list), true
}

// Entries returns the entries of a list. It returns none if n is nil or no list.
func Entries(n Node) []Node {
	var entries []Node
	for i := 0; n != nil && i < n.Len(); i++ {
		entries = append(entries, n.Index(i))
	}
	return entries
}
