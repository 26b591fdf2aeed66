package store_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/internal/disk/disktest"
	"github.com/gyre-dataflow/gyre/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatAFailedSyncLeftInTheLogIsWrittenAgain(t *testing.T) {
	for name, fail := range map[string]func(*disktest.Forgetful, *store.Leader) error{
		"a frame": func(files *disktest.Forgetful, l *store.Leader) error {
			files.FailAfter(1)
			return l.Append(nil, 2)
		},
		"a seal": func(files *disktest.Forgetful, l *store.Leader) error {
			files.FailAfter(0)
			_, err := l.Cut()
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := disktest.New()
			start := func() (*store.Leader, store.Ticket) {
				leader, ticket, err := store.Lead(store.New(store.Options{Files: files, Dir: "state"}))
				must(t, err)
				must(t, leader.Claim([]string{"Input"}))
				must(t, leader.Start())
				return leader, ticket
			}
			leader, _ := start()
			must(t, leader.Append(nil, 1))
			if fail(files, leader) == nil {
				t.Fatal("the sync did not fail")
			}
			leader.Close()
			files.Recover()

			leader, _ = start()
			must(t, leader.Append(nil, 3))
			leader.Close()
			files.LosePower(nil)

			leader, ticket := start()
			defer leader.Close()
			if ticket.Logged != 3 {
				t.Errorf("the log has the epochs before %d, and those before 3 were acknowledged", ticket.Logged)
			}
		})
	}
}
