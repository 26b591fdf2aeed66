package cluster_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestAProgramThatDropsItsConfigFailsBeforeItRuns(t *testing.T) {
	plan, err := cluster.Options{Processes: 1}.Plan()
	if err != nil {
		t.Fatal(err)
	}
	runWith := func(own timely.Config) (ran bool, err error) {
		err = plan.Run(t.Context(), func(ctx context.Context, _ timely.Config) error {
			return timely.Run(ctx, own, func(*timely.Worker) error {
				ran = true
				return nil
			})
		})
		return ran, err
	}
	if ran, err := runWith(timely.Config{Workers: 1}); ran || !strings.Contains(fmt.Sprint(err), "has no Transport") {
		t.Errorf("with no transport: got %v, %v", ran, err)
	}
	if ran, err := runWith(timely.Config{Workers: 1, Transport: communication.Local{}}); !ran || err != nil {
		t.Errorf("with a local transport: got %v, %v", ran, err)
	}
}
