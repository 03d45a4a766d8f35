package tools

import (
	"context"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Eventually waits until done reports true. The test fails if done returns an error, or it takes too long.
func Eventually(tb testing.TB, what string, done wait.ConditionWithContextFunc) {
	tb.Helper()
	if err := wait.PollUntilContextTimeout(tb.Context(), 300*time.Millisecond, 5*time.Minute, true, done); err != nil {
		tb.Fatalf("waiting for %s: %v", what, err)
	}
}

// Repeat runs a stand-in's pass in the background until the test ends. As in a
// controller, an error is only logged, and the next pass tries again.
func Repeat(tb testing.TB, interval time.Duration, pass func(context.Context) error) {
	var running sync.WaitGroup
	tb.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(tb.Context(), func(ctx context.Context) {
			if err := pass(ctx); err != nil && ctx.Err() == nil {
				tb.Logf("A stand-in will try again: %v", err)
			}
		}, interval)
	})
}
