package span_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/span"
)

func Example() {
	file := new(bytes.Buffer) // in a program, from os.Create("spans.jsonl")
	history := []string{"List the files."}
	callModel := func(string) string { return "ls" }
	runTool := func(string) string { return "go.mod" }

	rec := span.NewRecorder(file, span.Config{Run: "baseline"})
	for range 2 {
		rec.StartRound()

		s := rec.Start(span.Build)
		prompt := strings.Join(history, "\n")
		s.End()
		rec.Add(span.Usage{PromptBytes: int64(len(prompt))})

		s = rec.Start(span.Model)
		reply := callModel(prompt)
		s.End()

		s = rec.Start(span.Tool)
		history = append(history, reply, runTool(reply))
		s.End()

		if err := rec.EndRound(); err != nil {
			log.Fatal(err)
		}
	}

	for _, r := range readRounds(file) {
		fmt.Println(r.Run, r.Round, len(r.Phases), "phases,", r.PromptBytes, "bytes")
	}
	// Output:
	// baseline 1 3 phases, 15 bytes
	// baseline 2 3 phases, 25 bytes
}

func ExampleRecorder_Transport() {
	server := httptest.NewServer(http.HandlerFunc(answerBriefly))
	defer server.Close()
	file := new(bytes.Buffer)

	rec := span.NewRecorder(file, span.Config{})
	client := &http.Client{Transport: rec.Transport(nil)}

	// The time in the system prompt costs this loop its prompt cache.
	for _, now := range []string{"09:00", "09:01"} {
		post(client, server.URL, `{"messages":[{"role":"system","content":"It is `+now+`."},{"role":"user","content":"Hello"}]}`)
	}
	if err := rec.Close(); err != nil {
		log.Fatal(err)
	}

	for _, r := range readRounds(file) {
		fmt.Println(r.PromptTokens, "prompt tokens, breaks:", r.PrefixBreaks)
	}
	// Output:
	// 21 prompt tokens, breaks: []
	// 21 prompt tokens, breaks: [messages[0].content]
}

// Inside encode's transport, the recorder is handed the request as it is sent.
func ExampleRecorder_Transport_encode() {
	server := httptest.NewServer(http.HandlerFunc(answerBriefly))
	defer server.Close()
	file := new(bytes.Buffer)
	rec := span.NewRecorder(file, span.Config{})

	client := &http.Client{Transport: encode.Transport(rec.Transport(nil))}

	post(client, server.URL, `{"messages":[{"role":"user","content":"Hello"}]}`)
	fmt.Println(readRounds(file)[0].PromptBytes, "bytes")
	// Output: 48 bytes
}

func ExampleRecorder_Handler() {
	file := new(bytes.Buffer)
	rec := span.NewRecorder(file, span.Config{Run: "served"})
	server := httptest.NewServer(rec.Handler(http.HandlerFunc(answerBriefly)))
	defer server.Close()

	post(server.Client(), server.URL, `{"messages":[{"role":"user","content":"Fix the build."}]}`)
	post(server.Client(), server.URL, `{"messages":[{"role":"user","content":"Write the docs."}]}`)

	for _, r := range readRounds(file) {
		fmt.Println(r.Run, "round", r.Round)
	}
	// Output:
	// served/1 round 1
	// served/2 round 1
}

func answerBriefly(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":21,"completion_tokens":1}}`)
}

func post(client *http.Client, baseURL, body string) {
	resp, err := client.Post(baseURL+"/v1/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		log.Fatal(err)
	}
}

func readRounds(file io.Reader) (rounds []span.Round) {
	for lines := json.NewDecoder(file); lines.More(); {
		var r span.Round
		if err := lines.Decode(&r); err != nil {
			log.Fatal(err)
		}
		rounds = append(rounds, r)
	}
	return rounds
}
