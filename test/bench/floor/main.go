// Command floor is the cheapest composition function that the SDK allows: it
// returns the desired state that it was given.
package main

import (
	"context"
	"flag"
	"log"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
)

type floor struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

func (floor) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return response.To(req, response.DefaultTTL), nil
}

func main() {
	address := flag.String("address", "127.0.0.1:9443", "where to listen")
	flag.Parse()
	log.Fatal(function.Serve(floor{},
		function.Listen("tcp", *address),
		function.Insecure(true),
		function.MaxRecvMessageSize(32<<20),
		function.WithMetricsServer(""),
	))
}
