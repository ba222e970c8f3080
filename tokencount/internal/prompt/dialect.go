package prompt

// A Dialect is how one generation of models lays a request out. The numbers
// are counts of framing tokens, which the provider adds and the request does not show.
type Dialect struct {
	reply        int // opens the model's answer
	tools        int // comes with any function definitions
	instructions int // heads a leading system message when there are functions
	format       int // comes with a response format when there are no functions
	call         int // comes with each message that calls tools

	titles  bool // a property's title is shown, as a comment
	oneLine bool // an object without comments is written on one line

	// Whether bills confirm the cost of a message's name, and of an earlier
	// answer of the model. Those for names are in OpenAI's cookbook.
	names, answers bool
}

// The dialects, fitted to the prompt_tokens of recorded requests.
var (
	GPT4    = &Dialect{reply: 3, tools: -1, format: 4, call: 2, names: true, answers: true}
	GPT4o   = &Dialect{reply: 3, tools: -1, format: 4, call: 3, titles: true, oneLine: true, names: true, answers: true}
	OSeries = &Dialect{reply: 2, instructions: 3, call: 9, titles: true, oneLine: true, answers: true}
	GPT5    = &Dialect{reply: 2, tools: 81, instructions: 3, call: 9, titles: true, oneLine: true}
)
