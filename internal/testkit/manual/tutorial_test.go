package manual

import (
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/progress/scenario"
)

// inTutorial returns the text of the progress tutorial's blocks in a language.
func inTutorial(t *testing.T, language string) (texts []string) {
	t.Helper()
	for _, b := range blocksOf(t, "docs/progress.md") {
		if b.language == language {
			texts = append(texts, b.text)
		}
	}
	if len(texts) == 0 {
		t.Fatalf("the tutorial has no %s", language)
	}
	return texts
}

// A block that declares no location goes on from the one before.
func TestTheTutorialsScriptsRun(t *testing.T) {
	script := ""
	for _, text := range inTutorial(t, "scenario") {
		if strings.Contains(text, "location ") {
			script = ""
		}
		script += text
		if transcript, err := scenario.Run(script); err != nil || transcript != script {
			t.Errorf("%v, in:\n%s", err, transcript)
		}
	}
}

func TestTheTutorialsOutputIsThatOfTests(t *testing.T) {
	code := strings.ReplaceAll(allCode(t), "\n// ", "\n") // Examples have their output in comments.
	for _, text := range inTutorial(t, "text") {
		if !strings.Contains(code, text) {
			t.Errorf("no test has:\n%s", text)
		}
	}
}
