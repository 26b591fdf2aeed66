//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

const turnLength = 100 * time.Millisecond

// takeTurns runs two errands in processes of their own, stopping one while the other runs, and returns how long each ran in its timed part.
// So both meet the same machine, whose speed can drift by more between two runs than the dashboard costs.
func takeTurns(a, b errand) (times [2]time.Duration, err error) {
	var players [2]*player
	for i, e := range [...]errand{a, b} {
		if players[i], err = start(e); err != nil {
			return times, err
		}
		defer players[i].signal(syscall.SIGKILL)
	}
	for players[0].playing || players[1].playing {
		if err := errors.Join(players[0].play(), players[1].play()); err != nil {
			return times, err
		}
	}
	for i, p := range players {
		var outcome workload.Outcome
		if err := json.Unmarshal(p.output.Bytes(), &outcome); err != nil {
			return times, err
		}
		times[i] = span{outcome.Started, outcome.Started.Add(time.Duration(outcome.Seconds * float64(time.Second)))}.overlap(p.turns)
	}
	return times, nil
}

// A player is a process that is stopped except in its turns.
type player struct {
	process *os.Process
	output  bytes.Buffer
	ended   chan error
	playing bool
	turns   []span
}

func start(e errand) (*player, error) {
	self, selfErr := os.Executable()
	text, err := json.Marshal(e)
	if err := errors.Join(selfErr, err); err != nil {
		return nil, err
	}
	p, command := &player{ended: make(chan error, 1), playing: true}, exec.Command(self)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), errandVariable+"="+string(text)), &p.output, os.Stderr
	if err := command.Start(); err != nil {
		return nil, err
	}
	p.process = command.Process
	p.signal(syscall.SIGSTOP)
	go func() { p.ended <- command.Wait() }()
	return p, nil
}

func (p *player) play() (err error) {
	if !p.playing {
		return nil
	}
	from := time.Now()
	p.signal(syscall.SIGCONT)
	select {
	case err = <-p.ended:
		p.playing = false
	case <-time.After(turnLength):
		p.signal(syscall.SIGSTOP)
	}
	p.turns = append(p.turns, span{from, time.Now()})
	return err
}

// signal fails only for a process that has ended, which its next turn finds.
func (p *player) signal(s syscall.Signal) { _ = p.process.Signal(s) }

type span struct{ from, to time.Time }

func (s span) overlap(others []span) (total time.Duration) {
	for _, o := range others {
		total += max(0, min(s.to.Sub(s.from), o.to.Sub(s.from))-max(0, o.from.Sub(s.from)))
	}
	return total
}
