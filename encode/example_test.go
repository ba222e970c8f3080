package encode_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/loopbench/loopbench/encode"
)

type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func ExampleFull() {
	array, err := encode.Full([]Message{{"user", "Hello"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", array)
	// Output: [{"role":"user","content":"Hello"}]
}

func ExampleIncremental() {
	var encoder encode.Incremental[Message]
	history := []Message{{"system", "Today is Monday."}}

	for _, day := range []string{"Monday", "Tuesday"} {
		history[0].Content = "Today is " + day + "." // no need to say that it changed
		history = append(history, Message{"user", "Hi"})

		array, err := encoder.Encode(history)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := array.WriteTo(os.Stdout); err != nil {
			log.Fatal(err)
		}
		fmt.Println()
	}
	// Output:
	// [{"role":"system","content":"Today is Monday."},{"role":"user","content":"Hi"}]
	// [{"role":"system","content":"Today is Tuesday."},{"role":"user","content":"Hi"},{"role":"user","content":"Hi"}]
}

func ExampleIncremental_Stats() {
	var encoder encode.Incremental[Message]
	history := []Message{{"system", "Be brief."}}
	for range 2 {
		history = append(history, Message{"user", "Hi"})
		if _, err := encoder.Encode(history); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", encoder.Stats())
	}
	// Output:
	// {Reused:0 Changed:2 Uncacheable:0 Reason:}
	// {Reused:2 Changed:1 Uncacheable:0 Reason:}
}

func ExampleAttach() {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Printf("%s\n", body)
	}))
	defer server.Close()

	client := &http.Client{Transport: encode.Transport(nil)}
	var encoder encode.Incremental[Message]

	array, err := encoder.Encode([]Message{{"user", "Hello"}})
	if err != nil {
		log.Fatal(err)
	}
	endpoint := server.URL + "/v1/chat/completions"
	ctx, done := encode.Attach(context.Background(), endpoint, map[string]encode.Array{"messages": array})

	// This is what an SDK does when it is given no messages.
	small := strings.NewReader(`{"messages":[],"model":"gpt-4o"}`)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, small)
	if err != nil {
		log.Fatal(err)
	}
	resp, err := client.Do(req)
	if err := errors.Join(err, done()); err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	// Output: {"messages":[{"role":"user","content":"Hello"}],"model":"gpt-4o"}
}
