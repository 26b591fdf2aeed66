package durable_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/testkit/disktest"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file has random programs, and their slow and obvious meaning.

type (
	pairs = *differential.Collection[keyed]
	// A bag is a multiset, with no zero counts.
	bag map[keyed]int64
)

func (b bag) add(k, v, count int64) {
	p := keyed{Key: k, Val: v}
	b[p] += count
	if b[p] == 0 {
		delete(b, p)
	}
}

// transformed returns the sum of what f adds for each record.
func (b bag) transformed(f func(out bag, p keyed, count int64)) bag {
	out := bag{}
	for p, count := range b {
		f(out, p, count)
	}
	return out
}

func (b bag) distinct() bag {
	return b.transformed(func(out bag, p keyed, count int64) { out.add(p.Key, p.Val, min(max(count, 0), 1)) })
}

func (b bag) plus(other bag, sign int64) bag {
	sum := maps.Clone(b)
	for p, count := range other {
		sum.add(p.Key, p.Val, sign*count)
	}
	return sum
}

// An operation makes one collection of two. Its function captures a number, which Gyre cannot see.
type operation struct {
	build    func(a, b pairs, n int64) pairs
	evaluate func(a, b bag, n int64) bag
}

func shift(a pairs, n int64) pairs {
	return differential.Map(a, func(p keyed) keyed { return keyed{Key: (p.Val + n) % 5, Val: p.Key} })
}

func shifted(a bag, n int64) bag {
	return a.transformed(func(out bag, p keyed, count int64) { out.add((p.Val+n)%5, p.Key, count) })
}

var operations = []operation{
	{func(a, _ pairs, n int64) pairs { return shift(a, n) }, func(a, _ bag, n int64) bag { return shifted(a, n) }},
	{func(a, b pairs, _ int64) pairs { return a.Concat(b) }, func(a, b bag, _ int64) bag { return a.plus(b, +1) }},
	{func(a, b pairs, _ int64) pairs { return a.Concat(b.Negate()).Distinct() }, func(a, b bag, _ int64) bag { return a.plus(b, -1).distinct() }},
	{
		func(a, b pairs, n int64) pairs {
			return differential.Join(a, b, func(_, x, y int64) keyed { return keyed{Key: x % 5, Val: (y + n) % 7} })
		},
		func(a, b bag, n int64) bag {
			return a.transformed(func(out bag, p keyed, count int64) {
				for q, other := range b {
					if p.Key == q.Key {
						out.add(p.Val%5, (q.Val+n)%7, count*other)
					}
				}
			})
		},
	},
	{
		func(a, _ pairs, n int64) pairs { return differential.Count(differential.Keys(shift(a, n).Distinct())) },
		func(a, _ bag, n int64) bag {
			counts := shifted(a, n).distinct().transformed(func(out bag, p keyed, _ int64) { out.add(p.Key, 0, 1) })
			return counts.transformed(func(out bag, p keyed, count int64) { out.add(p.Key, count, 1) })
		},
	},
	{
		func(a, _ pairs, n int64) pairs {
			return iterate.Rounds(uint64(n), a, func(_ *timely.Scope, c pairs) pairs { return shift(c, 1).Distinct() })
		},
		func(a, _ bag, n int64) bag {
			for range n {
				a = shifted(a, 1).distinct()
			}
			return a
		},
	},
	{
		func(a, _ pairs, n int64) pairs {
			return iterate.Fixpoint(a.Distinct(), func(_ *timely.Scope, c pairs) pairs { return shift(c, n).Concat(c).Distinct() })
		},
		func(a, _ bag, n int64) bag {
			for a = a.distinct(); ; {
				next := shifted(a, n).plus(a, +1).distinct()
				if maps.Equal(next, a) {
					return a
				}
				a = next
			}
		},
	},
	{
		func(a, _ pairs, n int64) pairs {
			return a.Concat(differential.Constant(a.Scope(), keyed{Key: n, Val: 1}))
		},
		func(a, _ bag, n int64) bag { return a.plus(bag{{Key: n, Val: 1}: 1}, +1) },
	},
}

// A recipe stands for a program. Two with the same Shape have the same operators, and differ only in what their functions capture.
type recipe struct{ Shape, Numbers uint64 }

func randomRecipe(rng *rand.Rand) recipe { return recipe{rng.Uint64(), rng.Uint64()} }

// follow applies a recipe's operations to two inputs and to each other's results, and returns the last result.
func follow[C any](r recipe, first, second C, apply func(o operation, a, b C, n int64) C) C {
	shape, numbers, made := rand.New(rand.NewPCG(r.Shape, 0)), rand.New(rand.NewPCG(r.Numbers, 0)), []C{first, second}
	for range 1 + shape.IntN(4) {
		recent := made[len(made)-1-shape.IntN(2)]
		made = append(made, apply(operations[shape.IntN(len(operations))], recent, made[shape.IntN(len(made))], 1+numbers.Int64N(4)))
	}
	return made[len(made)-1]
}

func (r recipe) build(a, b pairs) pairs {
	return follow(r, a, b, func(o operation, a, b pairs, n int64) pairs { return o.build(a, b, n) })
}

func (r recipe) evaluate(a, b bag) bag {
	return follow(r, a, b, func(o operation, a, b bag, n int64) bag { return o.evaluate(a, b, n) })
}

// A write is to a table of pairs, or to a keyed table.
type write struct {
	kind int
	keyed
}

const (
	insertion = iota
	removal
	setting
	deletion
)

// A journal is every transaction that a job may have kept.
type journal struct {
	transactions [][]write
	acknowledged int
}

// resumeAt forgets the transactions that a run starts without.
func (j *journal) resumeAt(flow *differential.Flow) error {
	kept := int(flow.Snapshot().Epoch())
	if kept < j.acknowledged || kept > len(j.transactions) {
		return fmt.Errorf("the run starts after transaction %d, of %d submitted and %d acknowledged", kept, len(j.transactions), j.acknowledged)
	}
	j.transactions, j.acknowledged = j.transactions[:kept], kept
	return nil
}

// commitSome submits a few random transactions, and waits for the last.
func (j *journal) commitSome(flow *differential.Flow, rng *rand.Rand, apply func(*differential.Tx, write)) error {
	for range 1 + rng.IntN(3) {
		tx, writes := flow.Begin(), make([]write, rng.IntN(5))
		for i := range writes {
			writes[i] = write{[]int{insertion, insertion, removal, setting, deletion}[rng.IntN(5)], keyed{Key: rng.Int64N(4), Val: rng.Int64N(3)}}
			apply(tx, writes[i])
		}
		if _, err := tx.Submit(flow.Context()); err != nil {
			return err
		}
		j.transactions = append(j.transactions, writes)
	}
	if err := flow.Await(flow.Context(), uint64(len(j.transactions))); err != nil {
		return err
	}
	j.acknowledged = len(j.transactions)
	return nil
}

// tables returns the contents of both, after all the transactions.
func (j *journal) tables() (plain, byKey bag) {
	plain, byKey = bag{}, bag{}
	for _, w := range slices.Concat(j.transactions...) {
		switch w.kind {
		case insertion:
			plain.add(w.Key, w.Val, +1)
		case removal:
			plain.add(w.Key, w.Val, -min(plain[w.keyed], 1))
		default:
			maps.DeleteFunc(byKey, func(p keyed, _ int64) bool { return p.Key == w.Key })
			if w.kind == setting {
				byKey.add(w.Key, w.Val, +1)
			}
		}
	}
	return plain, byKey
}

// check compares a view with a recipe's meaning.
func (j *journal) check(view *differential.View[keyed], r recipe) error {
	if got, want := maps.Collect(view.Now().Counts()), r.evaluate(j.tables()); !maps.Equal(got, want) {
		return fmt.Errorf("after %d transactions, %+v gives %v, want %v", len(j.transactions), r, got, want)
	}
	return nil
}

// tables is a table and a keyed table, whatever their records' types.
type tables struct {
	in    func(*timely.Scope) (plain, byKey pairs)
	apply func(*differential.Tx, write)
}

// tablesOf returns tables that store a pair as a T, and a keyed value as the T of a pair too.
func tablesOf[T any](stored func(keyed) T, read func(T) keyed) tables {
	plain, byKey := differential.NewTable[T]("plain"), differential.NewKeyedTable[int64, T]("by key")
	in := func(s *timely.Scope) (pairs, pairs) {
		return differential.Map(plain.In(s), read), differential.Map(differential.Values(byKey.In(s)), read)
	}
	return tables{in, func(tx *differential.Tx, w write) {
		switch w.kind {
		case insertion:
			plain.Insert(tx, stored(w.keyed))
		case removal:
			plain.Remove(tx, stored(w.keyed))
		case setting:
			byKey.Set(tx, w.Key, stored(w.keyed))
		default:
			byKey.Delete(tx, w.Key)
		}
	}}
}

// An ending is how a run ends: cleanly, by an error of its program, or at a random write, perhaps with the power.
type ending int

const (
	clean ending = iota
	killed
	diskFails
	powerFails
)

// happen calls a run, whose program must return what it is given, and requires it to end in that way.
func (e ending) happen(files *disktest.Forgetful, rng *rand.Rand, run func(result error) error) error {
	var result error
	switch e {
	case clean:
	case killed:
		result = errKilled
	default:
		files.FailAfter(rng.IntN(60))
	}
	err := run(result)
	failed := files.Recover()
	if e == powerFails {
		files.LosePower(rng)
	}
	if errors.Is(err, errKilled) || failed && err != nil && strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
		return nil
	}
	return err
}

func randomInterval(rng *rand.Rand) time.Duration {
	return []time.Duration{1, time.Millisecond, durable.OnRequest}[rng.IntN(3)]
}
