package plan

import (
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Amount is a number of bytes that may be unset. Package storage parses them.
type Amount struct {
	Bytes int64
	Set   bool
}

// Or returns a if it is set, and otherwise fallback.
func (a Amount) Or(fallback Amount) Amount {
	if a.Set {
		return a
	}
	return fallback
}

// String spells the amount as the shorter of its binary and decimal quantities.
// Specs hold this spelling, so it must never change.
func (a Amount) String() string {
	binary := resource.NewQuantity(a.Bytes, resource.BinarySI).String()
	if a.Bytes%1000 != 0 {
		return binary
	}
	decimal := resource.NewQuantity(a.Bytes, resource.DecimalSI).String()
	if len(decimal) < len(binary) {
		return decimal
	}
	return binary
}

// Node returns the amount as a value to add to an object.
func (a Amount) Node() object.Node { return object.NewString(a.String()) }

// Sum adds two byte counts. It stops at the largest int64 instead of wrapping around.
func Sum(a, b int64) int64 {
	if a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
