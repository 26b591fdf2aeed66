package workload

import "testing"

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

func TestAuctionEventsAreAsDisorderedAsAsked(t *testing.T) {
	for _, disorder := range []int{0, 30, 500} {
		var greatest, worst int64
		for _, e := range auctionEvents(Size{Events: 20_000, Disorder: disorder}) {
			greatest = max(greatest, e.Time)
			worst = max(worst, greatest-e.Time)
		}
		if worst > int64(disorder) || worst < int64(disorder)*9/10 {
			t.Errorf("asked for %d ms, and an event is %d ms behind", disorder, worst)
		}
	}
}
