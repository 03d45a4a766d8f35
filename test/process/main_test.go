// Package process tests the built binary from outside.
package process

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	// Several tests only wait for one of the product's ten-second timeouts, so more should
	// run at once than there are cores. A -parallel flag is parsed later, and wins.
	must(0, flag.Set("test.parallel", "16"))
	m.Run()
}
