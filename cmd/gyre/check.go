package main

import (
	"errors"
	"fmt"
	"slices"
)

func (o *options) checkTopics() error {
	if slices.ContainsFunc([]string{o.graph, o.vertices, o.tooLate, o.deadLetters, o.state, o.recording, o.drawing}, isTopic) {
		return errors.New("only --updates and --output can be Kafka topics")
	}
	if o.deadLetters != "" && !isTopic(o.updates) {
		return errors.New("--dead-letters needs --updates from a Kafka topic")
	}
	if isTopic(o.output) && o.output == o.updates {
		return errors.New("--updates and --output need different topics")
	}
	for _, address := range []string{o.updates, o.output} {
		if _, err := parseTopic(address); isTopic(address) && err != nil {
			return err
		}
	}
	return nil
}

func (o *options) check(n needs) error {
	switch piped := slices.DeleteFunc(o.inputs(), func(path string) bool { return path != standardStream }); {
	case n.sources && len(o.sources) == 0:
		return errors.New("--source is required")
	case o.iterations > maxIterations:
		return fmt.Errorf("--iterations must be at most %d", maxIterations)
	case !(o.damping >= 0 && o.damping <= 1):
		return fmt.Errorf("--damping must be between 0 and 1, not %v", o.damping)
	case len(piped) > 1:
		return errors.New("only one of GRAPH, --vertices and --updates can be standard input")
	case o.graph == "":
		return errEmptyPath
	case slices.ContainsFunc(o.inputs(), func(path string) bool { return sameFile(o.output, path) }):
		return fmt.Errorf("--output would overwrite the input %s", o.output)
	case o.tooLate != "" && o.updates == "":
		return errors.New("--too-late needs --updates")
	}
	return o.checkSideFiles()
}

// checkSideFiles keeps the other files that are written from the inputs, the results and each other.
func (o *options) checkSideFiles() error {
	type file struct{ flag, path string }
	earlier := []file{{"the results", o.output}}
	for _, f := range []file{{"--too-late", o.tooLate}, {"--dead-letters", o.deadLetters}, {"--record", o.recording}, {"--graph", o.drawing}} {
		clash := slices.IndexFunc(earlier, func(other file) bool { return samePlace(f.path, other.path) })
		switch {
		case f.path == "":
			continue
		case f.path == standardStream && (f.flag == "--record" || f.flag == "--graph"):
			return fmt.Errorf("%s needs a file", f.flag)
		case slices.ContainsFunc(o.inputs(), func(input string) bool { return sameFile(f.path, input) }):
			return fmt.Errorf("%s would overwrite the input %s", f.flag, f.path)
		case clash >= 0:
			return fmt.Errorf("%s and %s need different files", f.flag, earlier[clash].flag)
		}
		earlier = append(earlier, f)
	}
	return nil
}
