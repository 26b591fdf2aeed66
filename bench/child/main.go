// Child runs one errand for the harness in the directory above, and prints the result as JSON. It is a program
// of its own so that the memory of a measurement does not include the harness and its charts.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	var e workload.Errand
	switch {
	case len(args) != 1 || json.Unmarshal([]byte(args[0]), &e) != nil:
	case e.Task != nil:
		return answer(e.Task.Run)
	case e.Order != nil:
		return answer(e.Order.Fill)
	}
	return fmt.Errorf("want an errand in JSON, got %q", args)
}

func answer[T any](work func() (T, error)) error {
	result, err := work()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
