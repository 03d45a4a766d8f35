package storage

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// misspeltUnit matches sizes such as "4GB" and "4 gib".
var misspeltUnit = regexp.MustCompile(`(?i)^\s*([0-9]+(?:\.[0-9]+)?)\s*([kmgtp])(i?)b?\s*$`)

// Explain says why a policy's value failed to parse as a quantity, and what
// was probably meant. It quotes the value, so don't use it on an object's fields, which may be secret.
func Explain(n object.Node, err error) string {
	if n.Kind() != object.String && n.Kind() != object.Number {
		return fmt.Sprintf("is %s, but must be a quantity such as 4Gi", n.Kind())
	}
	parts := misspeltUnit.FindStringSubmatch(n.Text())
	if parts == nil {
		return fmt.Sprintf("%q %s", n.Text(), err)
	}
	number, unit := parts[1], strings.ToUpper(parts[2])
	if parts[3] != "" {
		return fmt.Sprintf("%q is not a quantity; did you mean %s%si?", n.Text(), number, unit)
	}
	decimal := strings.Replace(unit, "K", "k", 1)
	return fmt.Sprintf("%q is not a quantity; did you mean %s%s or %s%si?", n.Text(), number, decimal, number, unit)
}

// ParsePolicySize parses a size that a person chose, or says what is wrong with it.
func ParsePolicySize(n object.Node) (size Size, problem string) {
	size, err := ParseSize(n.Text())
	switch {
	case err != nil:
		return Size{}, Explain(n, err)
	case size.Bytes >= MinSize:
		return size, ""
	case strings.HasSuffix(n.Text(), "m"):
		return Size{}, fmt.Sprintf("%q is under 1Mi, as m means thousandths of a byte; did you mean %sMi?", n.Text(), strings.TrimSuffix(n.Text(), "m"))
	case size.Bytes > 0 && strings.Trim(n.Text(), "0123456789.") == "":
		return Size{}, fmt.Sprintf("%q is under 1Mi, as it counts bytes; add a unit, as in %sGi", n.Text(), n.Text())
	}
	return Size{}, fmt.Sprintf("%q is under 1Mi; give a size such as 4Gi", n.Text())
}
