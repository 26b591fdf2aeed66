package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// Scripts rely on these, so lines are only ever added to the record.
func TestTheFlagsAreThoseOfTheRecord(t *testing.T) {
	var present []string
	for _, command := range newRootCommand(console{}).Commands() {
		present = append(present, command.Name())
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if present = append(present, command.Name()+" --"+f.Name); f.Shorthand != "" {
				present = append(present, command.Name()+" -"+f.Shorthand)
			}
		})
	}
	text, err := os.ReadFile("testdata/flags.txt")
	if err != nil {
		t.Fatal(err)
	}
	var recorded []string
	for line := range strings.Lines(string(text)) {
		name, flags, _ := strings.Cut(strings.TrimSpace(line), " ")
		recorded = append(recorded, name)
		for flag := range strings.FieldsSeq(flags) {
			recorded = append(recorded, name+" "+flag)
		}
	}
	for _, entry := range slices.Concat(present, recorded) {
		if !slices.Contains(present, entry) {
			t.Errorf("gyre %s is gone", entry)
		} else if !slices.Contains(recorded, entry) {
			t.Errorf("gyre %s is not in testdata/flags.txt", entry)
		}
	}
}
