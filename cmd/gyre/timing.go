package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// timing is the flags that say when edges are present, and when answers are given.
type timing struct {
	window   uint64 // 0 if edges never expire
	step     uint64 // at least 1
	lateness uint64
	// revises says that --lateness was given, even as 0.
	revises bool
	tooLate string
}

func (t *timing) declare(command *cobra.Command) {
	t.step = 1
	length := func(name, usage string, n *uint64, least uint64) {
		command.Flags().Func(name, usage, func(value string) (err error) {
			if *n, err = parseDuration(value); err == nil && *n < least {
				return errors.New("want more than 0")
			}
			return err
		})
	}
	length("window", "let each timed edge expire after `DURATION`, such as 100, 90s, 15m, 12h or 7d", &t.window, 1)
	length("step", "report only at multiples of `DURATION`", &t.step, 1)
	length("lateness", "let an update be `DURATION` behind the latest, and revise earlier answers; --changes then starts each row with REVISION", &t.lateness, 0)
	pathFlag(command, &t.tooLate, "too-late", "", "write updates that are later than allowed to `FILE`, instead of failing")
}

var (
	durationForm = lazyregexp.New(`^(\d{1,30}(?:\.\d{1,30})?)([smhdw]?)$`)
	unitSeconds  = map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
)

func parseDuration(text string) (uint64, error) {
	parts := durationForm.FindStringSubmatch(text)
	if parts == nil {
		return 0, errors.New("want a number of time units, or of s, m, h, d or w, such as 90s or 7d")
	}
	d, _ := new(big.Rat).SetString(parts[1]) // The form is that of a decimal.
	if d.Mul(d, big.NewRat(unitSeconds[parts[2]], 1)); !d.IsInt() || !d.Num().IsInt64() {
		return 0, fmt.Errorf("want a whole number of time units or seconds, up to %d", int64(math.MaxInt64))
	}
	return d.Num().Uint64(), nil
}

// reported returns the first time, at or after one, at which an answer is given.
func (t timing) reported(time uint64) uint64 {
	wait := (t.step - time%t.step) % t.step
	return time + min(wait, endOfTime-time)
}

// horizon returns the earliest reported time that updates of a revision, or of a later one, can change.
func (t timing) horizon(revision uint64) uint64 {
	return t.reported(revision - min(revision, t.step-1+t.lateness))
}
