package tools

import (
	"os/exec"
	"testing"
)

// ProductName names the product's binary, and its Function in the examples.
const ProductName = "function-workspace-defaults"

// StartFunction serves a composition function without TLS, and returns it with
// its address once it listens. The name is ProductName or a pinned function's.
// Those serve metrics on every interface, so start them under RunIsolated.
func StartFunction(tb testing.TB, name string, args ...string) (*Process, string) {
	tb.Helper()
	address := FreeAddress(tb)
	flags := []string{"--insecure", "--address=" + address}
	var path string
	if name == ProductName {
		path = Product(tb)
		flags = append(flags, "--metrics-address=", "--health-address=")
	} else {
		path = Path(tb, name)
	}
	p := Start(tb, exec.Command(path, append(flags, args...)...))
	p.AwaitListening(tb, address)
	return p, address
}
