package layered

import (
	"math"
	"math/rand/v2"
	"testing"
)

// costOf returns math.MaxInt for values that break a constraint.
func costOf(x []int, constraints []constraint) (cost int) {
	for _, c := range constraints {
		if x[c.to]-x[c.from] < c.least {
			return math.MaxInt
		}
		cost += c.weight * (x[c.to] - x[c.from])
	}
	return cost
}

// leastCost tries every value below limit for the variables from next on.
func leastCost(x []int, next, limit int, constraints []constraint) int {
	if next == len(x) {
		return costOf(x, constraints)
	}
	least := math.MaxInt
	for value := range limit {
		x[next] = value
		least = min(least, leastCost(x, next+1, limit, constraints))
	}
	return least
}

func TestSolveMatchesExhaustiveSearch(t *testing.T) {
	const variables, longest = 5, 2
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 0))
		order := rng.Perm(variables)
		var constraints []constraint
		for range rng.IntN(9) {
			from := rng.IntN(variables - 1)
			to := from + 1 + rng.IntN(variables-1-from)
			constraints = append(constraints, constraint{order[from], order[to], rng.IntN(longest+2) - 1, rng.IntN(4)})
		}
		want := leastCost(make([]int, variables), 0, (variables-1)*longest+1, constraints)
		if x := solve(variables, constraints); costOf(x, constraints) != want {
			t.Fatalf("seed %d: %v costs %d under %v, want %d", seed, x, costOf(x, constraints), constraints, want)
		}
	}
}
