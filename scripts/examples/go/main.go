// Ebbtide from Go, with nothing but the contract: buf generate && go run .
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "ebbtide-go-example/gen/ebbtide/v1"
)

func main() {
	address := cmp.Or(os.Getenv("EBBTIDE_ADDRESS"), "127.0.0.1:7683")
	namespace := cmp.Or(os.Getenv("EBBTIDE_NAMESPACE"), "go-example")
	connection := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer connection.Close()
	memory := pb.NewMemoryServiceClient(connection)

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("EBBTIDE_API_KEY"))

	for _, text := range []string{"The build host is alder.", "The build host is birch."} {
		stored := must(memory.Remember(ctx, &pb.RememberRequest{Namespace: namespace, Note: &pb.Note{Text: text}}))
		fmt.Println(stored.Outcome, text)
	}

	recalled := must(memory.Recall(ctx, &pb.RecallRequest{Namespace: namespace, Query: "Which host builds?", Limit: 3}))
	best := recalled.Hits[0].Memory
	fmt.Println("Best answer:", best.Text)
	must(memory.Feedback(ctx, &pb.FeedbackRequest{Namespace: namespace, Id: recalled.RecallId, Helpful: proto.Bool(true)}))

	history := must(memory.GetHistory(ctx, &pb.GetHistoryRequest{Namespace: namespace, Id: best.Id}))
	for _, period := range history.Periods {
		fmt.Println(period.Memory.State, period.Memory.Text)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
