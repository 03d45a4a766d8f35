// Package storage has the rules that size a workspace pod's disk. Each kind's package
// knows where in its objects the values go.
package storage

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Resource is the name of node disk among a container's resources.
const Resource = "ephemeral-storage"

// MinSize is the smallest plausible size. We take a smaller one for a missing or mistyped unit.
const MinSize = 1 << 20

// Size is a number of bytes that may be unset.
type Size = plan.Amount

// Bytes returns a size that is set.
func Bytes(n int64) Size { return Size{Bytes: n, Set: true} }

var (
	errNotQuantity = errors.New("is not a quantity such as 4Gi")
	errNegative    = errors.New("is negative")
	errTooLarge    = errors.New("is above 1Ei")
)

// ParseQuantity parses a quantity of any resource. Its errors complete a
// sentence that starts with the field.
func ParseQuantity(text string) (resource.Quantity, error) {
	// The library takes minutes to parse 1e-999999999, and reads "Gi" as zero.
	const maxLength, maxExponentLength = 64, 3
	exponent := strings.IndexAny(text, "eE")
	hasDigit := strings.IndexAny(strings.TrimLeft(text, "+-."), "0123456789") == 0
	if !hasDigit || len(text) > maxLength || exponent >= 0 && len(text)-exponent-1 > maxExponentLength {
		return resource.Quantity{}, errNotQuantity
	}
	q, err := resource.ParseQuantity(text)
	switch {
	case err != nil:
		return q, errNotQuantity
	case q.Sign() < 0:
		return q, errNegative
	case q.CmpInt64(1<<60) > 0:
		return q, errTooLarge
	}
	return q, nil
}

// ParseSize parses a quantity of bytes, rounding up.
func ParseSize(text string) (Size, error) {
	q, err := ParseQuantity(text)
	if err != nil {
		return Size{}, err
	}
	return Bytes(q.Value()), nil
}

// ReadQuantity reads a quantity written as a string or a number.
func ReadQuantity(c *object.Cursor) (resource.Quantity, bool) {
	if !c.Present() || c.Node().Kind() != object.Number && !c.Is(object.String) {
		return resource.Quantity{}, false
	}
	q, err := ParseQuantity(c.Node().Text())
	if err != nil {
		c.Fail(err.Error())
		return resource.Quantity{}, false
	}
	return q, true
}

// ReadSize reads a quantity of bytes.
func ReadSize(c *object.Cursor) Size {
	q, ok := ReadQuantity(c)
	return Size{Bytes: q.Value(), Set: ok}
}

// Sum adds two byte counts. It stops at the largest int64 instead of wrapping around.
func Sum(a, b int64) int64 { return plan.Sum(a, b) }
