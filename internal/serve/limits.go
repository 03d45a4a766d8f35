package serve

import (
	"context"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A call takes two kinds of memory. Its encoded request and response are in transit for
// as long as its caller takes to send and read them. The decoded request is needed only
// for our own work, and is about ten times as large, or forty if it is as dense as
// [{},{},…]. The two have separate budgets, so a slow caller never holds up the work.
const (
	// smallRequest is the size up to which a request never waits for a larger one.
	smallRequest = 512 << 10
	// smallWork is the total size of the small requests that may be decoded at once.
	smallWork = 2 << 20
	// largeWork is the same for larger requests. One that is larger still runs alone.
	largeWork = 8 << 20
	// minValueSize is the fewest bytes in which a request can hold a value.
	minValueSize = 2
)

// One caller may have four times a work budget in transit. These are the numbers of
// callers that must stall with all of that before another caller has to wait.
const (
	smallCallers = 8
	largeCallers = 3
)

// budget is a number of bytes that calls share.
type budget struct {
	size int
	free *semaphore.Weighted
}

func newBudget(size int) budget { return budget{size, semaphore.NewWeighted(int64(size))} }

// take waits until size bytes are free, or all of them if the budget is smaller.
func (b budget) take(ctx context.Context, size int) (release func(), err error) {
	share := int64(min(size, b.size))
	if err := b.free.Acquire(ctx, share); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	return func() { b.free.Release(share) }, nil
}

// lanes is a budget that keeps small requests apart from large ones.
type lanes struct{ small, large budget }

// take waits in the lane for a request of this size.
func (l lanes) take(ctx context.Context, size int) (release func(), err error) {
	if size <= smallRequest {
		return l.small.take(ctx, size)
	}
	return l.large.take(ctx, size)
}

// limits bounds the memory that calls take together.
type limits struct {
	maxSize       int
	work, transit lanes
}

// newLimits returns the limits for requests of up to maxSize bytes.
func newLimits(maxSize int) *limits {
	// Whoever allows larger requests than the default 32 MiB gives them more memory too.
	l := &limits{maxSize: maxSize, work: lanes{newBudget(smallWork), newBudget(max(largeWork, maxSize/4))}}
	each := l.newShare()
	l.transit = lanes{newBudget(smallCallers * each.small.size), newBudget(largeCallers * each.large.size)}
	return l
}

// newShare returns the part of the transit budget that one caller may use.
func (l *limits) newShare() lanes {
	return lanes{newBudget(4 * l.work.small.size), newBudget(4 * l.work.large.size)}
}

// awaitTransit waits until a request may be read. It takes from the caller's share
// first, so that a caller's backlog never queues ahead of other callers.
func (l *limits) awaitTransit(ctx context.Context, share lanes, size int) (release func(), err error) {
	if size > l.maxSize {
		return nil, status.Errorf(codes.ResourceExhausted,
			"the request has %d bytes, over the limit of %d; raise the function's --max-recv-message-size", size, l.maxSize)
	}
	releaseShare, err := share.take(ctx, size)
	if err != nil {
		return nil, err
	}
	releaseTransit, err := l.transit.take(ctx, size)
	if err != nil {
		releaseShare()
		return nil, err
	}
	return sync.OnceFunc(func() {
		releaseTransit()
		releaseShare()
	}), nil
}

// checkValues refuses a request that holds more values than could fit the work
// budget, as it would take too much memory even alone.
func (l *limits) checkValues(request []byte) error {
	if len(request) <= l.work.large.size {
		return nil
	}
	count := countMessages(request, new(fnv1.RunFunctionRequest).ProtoReflect().Descriptor(), 0)
	limit := l.work.large.size / minValueSize
	if count > limit {
		return status.Errorf(codes.ResourceExhausted,
			"the request has %d keys and values, over the limit of %d; split this composite, or raise the function's --max-recv-message-size and its memory", count, limit)
	}
	return nil
}

// countMessages counts the messages inside an encoded one, without building them.
// It stops at a fault, which is the decoder's to report.
func countMessages(data []byte, message protoreflect.MessageDescriptor, depth int) int {
	count := 0
	for len(data) > 0 && depth <= protowire.DefaultRecursionLimit {
		number, wireType, length := protowire.ConsumeField(data)
		if length < 0 {
			break
		}
		field := message.Fields().ByNumber(number)
		if field != nil && field.Message() != nil && wireType == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(data)
			inner, _ := protowire.ConsumeBytes(data[tagLength:])
			count += 1 + countMessages(inner, field.Message(), depth+1)
		}
		data = data[length:]
	}
	return count
}
