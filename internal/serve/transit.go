package serve

import (
	"context"
	"encoding/binary"
	"runtime"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
)

// readFunc waits for all of a request, and returns it still encoded.
type readFunc func() (mem.BufferSlice, error)

// sizedReader is the part of gRPC's transport stream that tells a request's size before
// it is read. It is not public API, which has no way to do that.
type sizedReader interface {
	ReadMessageHeader(header []byte) error
	Read(size int) (mem.BufferSlice, error)
}

// nextRequest returns the size of a call's request, and a way to read it. With a version
// of gRPC that cannot tell the size, every request counts as maxSize bytes until it is read.
func nextRequest(stream grpc.ServerStream, maxSize int) (size int, read readFunc, err error) {
	ctx := stream.Context()
	reader, tellsSize := grpc.ServerTransportStreamFromContext(ctx).(sizedReader)
	if !tellsSize {
		return maxSize, func() (frames mem.BufferSlice, err error) {
			err = stream.RecvMsg(&frames)
			return frames, err
		}, nil
	}

	// The header is a byte that says whether the message is compressed, and then its size.
	var header [5]byte
	if err := reader.ReadMessageHeader(header[:]); err != nil {
		return 0, nil, unreadable(ctx, err)
	}
	if header[0] != 0 {
		return 0, nil, status.Error(codes.Unimplemented, "the request is compressed; send it uncompressed")
	}
	size = int(binary.BigEndian.Uint32(header[1:]))
	return size, func() (mem.BufferSlice, error) {
		frames, err := reader.Read(size)
		if err != nil {
			return nil, unreadable(ctx, err)
		}
		return frames, nil
	}, nil
}

// send queues a response, and calls done, perhaps more than once, when gRPC no longer holds
// it. SendMsg itself returns at once, however slowly the caller reads.
func send(connected context.Context, stream grpc.ServerStream, response []byte, done func()) error {
	// gRPC gives a buffer back to its pool once it is sent, unless it is tiny.
	if mem.IsBelowBufferPoolingThreshold(cap(response)) {
		done()
		return stream.SendMsg(mem.BufferSlice{mem.SliceBuffer(response)})
	}
	// It just drops the buffer if the connection ends, or if the caller cancels at this very moment.
	stopWatching := context.AfterFunc(connected, done)
	sent := func() {
		stopWatching()
		done()
	}
	runtime.AddCleanup(&response, func(sent func()) { sent() }, sent)
	return stream.SendMsg(mem.BufferSlice{mem.NewBuffer(&response, notifyingPool{sent: sent})})
}

// notifyingPool keeps no buffers, and only tells when gRPC gives one back.
type notifyingPool struct {
	mem.NopBufferPool

	sent func()
}

// Put implements mem.BufferPool.
func (p notifyingPool) Put(*[]byte) { p.sent() }

// passEncoded lets the service send and receive encoded messages. The health and
// reflection services get the codec inside it.
type passEncoded struct{ encoding.CodecV2 }

// Marshal implements encoding.CodecV2.
func (c passEncoded) Marshal(message any) (mem.BufferSlice, error) {
	if frames, encoded := message.(mem.BufferSlice); encoded {
		return frames, nil
	}
	return c.CodecV2.Marshal(message)
}

// Unmarshal implements encoding.CodecV2.
func (c passEncoded) Unmarshal(data mem.BufferSlice, message any) error {
	if frames, encoded := message.(*mem.BufferSlice); encoded {
		data.Ref()
		*frames = data
		return nil
	}
	return c.CodecV2.Unmarshal(data, message)
}
