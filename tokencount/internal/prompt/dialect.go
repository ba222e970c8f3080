package prompt

// A Dialect is how one generation of models lays a request out. The numbers
// are tokens of framing that no field of the request shows.
type Dialect struct {
	reply        int // opens the model's answer
	tools        int // comes with any function definitions
	instructions int // heads a leading system message when there are functions
	format       int // comes with a response format when there are no functions
	call         int // comes with each message that calls tools

	names   bool // what a message's name costs is known, from OpenAI's cookbook
	titles  bool // a property's title is shown, as a comment
	oneLine bool // an object without comments is written on one line
}

// The dialects, fitted to the prompt_tokens of recorded requests.
var (
	GPT4    = &Dialect{reply: 3, tools: -1, format: 4, call: 2, names: true}
	GPT4o   = &Dialect{reply: 3, tools: -1, format: 4, call: 3, names: true, titles: true, oneLine: true}
	OSeries = &Dialect{reply: 2, instructions: 3, call: 9, titles: true, oneLine: true}
	GPT5    = &Dialect{reply: 2, tools: 81, instructions: 3, call: 9, titles: true, oneLine: true}
)
