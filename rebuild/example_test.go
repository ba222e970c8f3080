package rebuild_test

import (
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/rebuild"
)

func ExampleIncremental() {
	prompt := rebuild.Incremental{Sep: " | "}

	parts := []string{"Be brief.", "List the files."}
	first := prompt.Build(parts)

	parts = append(parts, "a.go b.go")
	second := prompt.Build(parts) // copies only the new part

	parts[2] = "(cleared)"
	third := prompt.Build(parts) // finds the edit by itself

	fmt.Println(first)
	fmt.Println(second)
	fmt.Println(third)
	// Output:
	// Be brief. | List the files.
	// Be brief. | List the files. | a.go b.go
	// Be brief. | List the files. | (cleared)
}

func ExampleTrim() {
	type message struct{ Role, Text string }
	history := []message{
		{"system", "Be brief."},
		{"user", "What is in this folder?"},
		{"assistant", "run ls -l"},
		{"tool", "a.go b.go"},
		{"assistant", "Two Go files."},
		{"user", "Open the first."},
	}

	budget := rebuild.Budget[message]{
		Limit:          15,
		TrimTo:         10,
		PinnedHead:     1,
		Cost:           func(m message) int { return len(strings.Fields(m.Text)) },
		TiedToPrevious: func(m message) bool { return m.Role == "tool" },
	}
	kept, err := rebuild.Trim(history, budget)
	fmt.Println(kept, err)

	// There is room again, so the next prompt starts as this one did.
	history = append(history, message{"assistant", "run cat a.go"}, message{"tool", "package a"})
	kept, err = rebuild.Trim(history, budget)
	fmt.Println(kept, err)
	// Output:
	// [{system Be brief.} {assistant Two Go files.} {user Open the first.}] <nil>
	// [{system Be brief.} {assistant Two Go files.} {user Open the first.} {assistant run cat a.go} {tool package a}] <nil>
}
