//go:build full

package workload

import (
	"testing"
)

func TestNexmarkHasOneAnswerUnderAnyDisorder(t *testing.T) {
	for _, w := range All() {
		size := w.Size(0.03) // That is 15 s, so that windows close along the way.
		if size.Events == 0 {
			continue
		}
		answers := map[Digest][]int{}
		for workers, disorder := range []int{0, 1, 4000} {
			size.Disorder = disorder
			program := w.gyre
			if workers == 0 {
				program = w.plain
			}
			outcome, err := Task{Job: Job{Workers: 2 * workers, Processes: 1, Size: size}}.run(program, nil)
			if err != nil {
				t.Fatal(err)
			}
			answers[outcome.Answer] = append(answers[outcome.Answer], disorder)
		}
		if len(answers) != 1 || answers[0] != nil {
			t.Errorf("%s: the answers, with their disorders, are %v", w.Name, answers)
		}
	}
}
