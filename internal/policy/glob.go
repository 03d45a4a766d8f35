package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// globElement finds the parts of a glob: an escaped character, a class in
// brackets, or any other character.
var globElement = regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])*\]|.`)

// fromShell rewrites globs for path.Match. A shell negates a class with ! or ^, but
// path.Match knows only ^.
func fromShell(globs []string) []string {
	respelled := slices.Clone(globs)
	for i, glob := range globs {
		respelled[i] = globElement.ReplaceAllStringFunc(glob, func(element string) string {
			if strings.HasPrefix(element, "[!") {
				return "[^" + element[len("[!"):]
			}
			return element
		})
	}
	return respelled
}

func globMatches(glob, value string) bool {
	matches, _ := path.Match(glob, value) // Globs are checked when the policy loads.
	return matches
}

func anyGlobMatches(globs []string, value string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return globMatches(glob, value) })
}

// exampleOf returns a text that the glob matches, made of the characters of
// Kubernetes names, or "" if there is none. It takes a letter or digit wherever
// it can, so the example is a valid name if the glob matches any.
func exampleOf(glob string) string {
	const characters = "abcdefghijklmnopqrstuvwxyz0123456789-."
	var example strings.Builder
	for _, element := range globElement.FindAllString(glob, -1) {
		i := strings.IndexFunc(characters, func(r rune) bool { return globMatches(element, string(r)) })
		if i < 0 {
			return ""
		}
		example.WriteByte(characters[i])
	}
	return example.String()
}

// globCovers reports whether wide is sure to match every name that narrow does.
func globCovers(wide, narrow string) bool {
	switch {
	case wide == narrow || wide == "*":
		return true
	case !strings.ContainsAny(narrow, `*?[\`):
		return globMatches(wide, narrow)
	}
	// We match narrow as if it were a name. Only a * in wide can then match one of its
	// wildcards, and that * also matches whatever the wildcard stands for.
	return !strings.ContainsAny(wide, `?[\`) && !strings.ContainsAny(narrow, `[\`) && globMatches(wide, narrow)
}
