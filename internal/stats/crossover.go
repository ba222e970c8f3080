package stats

import (
	"fmt"
	"slices"
	"sort"
)

// A RoundCost is the time that the client and the model took in one round, or
// the means over several runs. Any unit will do.
type RoundCost struct {
	Round         int
	Client, Model float64
}

// A Crossover is the round from which client time exceeds model time.
type Crossover struct {
	Round int `json:"round"`
	// Extrapolated says that Round lies past the last round measured.
	Extrapolated bool `json:"extrapolated"`
}

// String returns a sentence without a full stop. It accepts nil.
func (c *Crossover) String() string {
	switch {
	case c == nil:
		return "Client time does not pass model time, and no trend says that it will"
	case c.Extrapolated:
		return fmt.Sprintf("Client time would pass model time at about round %d (extrapolated)", c.Round)
	}
	return fmt.Sprintf("Client time passes model time at round %d (measured)", c.Round)
}

const (
	// maxRound is the last round that a trend is followed to.
	maxRound = 1_000_000
	// A crossover needs no trend to confirm it once, from there on, the rounds in
	// which the client is slower outnumber the others by minLead.
	minLead = 3
)

// FindCrossover returns the round from which client time exceeds model time,
// given costs in order of round. One slow round is not a crossover. If none was
// measured it follows both trends, and returns nil if they do not meet within a
// million rounds.
func FindCrossover(costs []RoundCost) *Crossover {
	if len(costs) == 0 {
		return nil
	}
	// The best split has the most rounds with a slower model before it and a slower client after it.
	split, best, lead := len(costs), 0, 0
	for i, c := range slices.Backward(costs) {
		if c.Client > c.Model {
			lead++
		} else {
			lead--
		}
		if lead > best {
			split, best = i, lead
		}
	}
	last := costs[len(costs)-1].Round
	clientIsSlower := trendOf(costs)
	if best >= min(minLead, len(costs)) || best > 0 && clientIsSlower(last+1) {
		return &Crossover{Round: costs[split].Round}
	}
	if last >= maxRound || !clientIsSlower(maxRound) {
		return nil
	}
	more := sort.Search(maxRound-last, func(i int) bool { return clientIsSlower(last + 1 + i) })
	return &Crossover{Round: last + 1 + more, Extrapolated: true}
}

// trendOf returns a test of whether growing client time exceeds model time at a round.
// The client grows with the round or with its square, whichever fits better.
// The model grows with the round, or is flat.
func trendOf(costs []RoundCost) func(round int) bool {
	var linear, square, model Line
	for _, c := range costs {
		x := float64(c.Round)
		linear.Add(x, c.Client)
		square.Add(x*x, c.Client)
		model.Add(x, c.Model)
	}
	return func(round int) bool {
		x := float64(round)
		client, wait := linear.At(x), model.MeanY()
		// The quadratic must fit clearly better, since it changes the answer so much.
		if square.Residual() < linear.Residual()/2 {
			client = square.At(x * x)
		}
		if model.Rises() {
			wait = model.At(x)
		}
		return linear.Rises() && client > wait
	}
}
