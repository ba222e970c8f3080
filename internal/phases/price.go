package phases

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/round"
)

// A Price is what a model charges, in US dollars per million tokens.
type Price struct {
	// model is empty if the price is for every model that has none of its own.
	model string
	input float64
	// These are nil if they were not given.
	read, write, output *float64
}

// maxPrice is a dollar a token.
const maxPrice = 1e6

// ParsePrices reads the values of --price, such as "claude-x:input=3,read=0.30,output=15".
func ParsePrices(texts []string) ([]Price, error) {
	var prices []Price
	for _, text := range texts {
		p, err := parsePrice(text)
		if err != nil {
			return nil, fmt.Errorf("--price %s: %w; give US dollars per million tokens, "+
				"such as input=3,read=0.30,write=3.75,output=15, after MODEL: if it is for one model",
				round.Quote(text), err)
		}
		if slices.ContainsFunc(prices, func(q Price) bool { return strings.EqualFold(p.model, q.model) }) {
			return nil, fmt.Errorf("--price %s: an earlier --price is for the same model; "+
				"give one for each, with commas between its parts", round.Quote(text))
		}
		prices = append(prices, p)
	}
	return prices, nil
}

func parsePrice(text string) (Price, error) {
	var p Price
	if i := strings.LastIndexByte(text, ':'); i >= 0 { // A model's name may have colons too.
		if p.model, text = strings.TrimSpace(text[:i]), text[i+1:]; p.model == "" {
			return p, errors.New("no model stands before the colon")
		}
	}
	var input *float64
	parts := map[string]**float64{"input": &input, "read": &p.read, "write": &p.write, "output": &p.output}
	for part := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(part, "=")
		into := parts[strings.ToLower(strings.TrimSpace(name))]
		dollars, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(value), "$"), 64)
		switch {
		case !ok || into == nil:
			return p, fmt.Errorf("%s does not start with input=, read=, write= or output=", round.Quote(part))
		case *into != nil:
			return p, fmt.Errorf("%s is given twice", strings.TrimSpace(name))
		case err != nil || !(dollars >= 0 && dollars <= maxPrice):
			return p, fmt.Errorf("%s is not a number from 0 to 1000000", round.Quote(value))
		}
		*into = &dollars
	}
	if input == nil {
		return p, errors.New("the price of input is missing")
	}
	p.input = *input
	return p, nil
}

// dateSuffix matches the date that pins a model's version.
var dateSuffix = regexp.MustCompile(`[-@]\d{4}-?\d\d-?\d\d$`)

// priceFor returns the price that names a model, with or without its date, or
// else the one that names none, or else nil. No other prefix of a name will do,
// since a "mini" has another price.
func priceFor(prices []Price, model string) *Price {
	for _, name := range []string{model, dateSuffix.ReplaceAllString(model, ""), ""} {
		if i := slices.IndexFunc(prices, func(p Price) bool { return strings.EqualFold(p.model, name) }); i >= 0 {
			return &prices[i]
		}
	}
	return nil
}
