package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
	"github.com/gyre-dataflow/gyre/timely"
)

const topicScheme = "kafka://"

var topicName = lazyregexp.New(`^[\w.-]{1,249}$`)

func isTopic(path string) bool { return strings.HasPrefix(path, topicScheme) }

// A topic is kafka://host:port/name. Several brokers may be named, with commas between.
type topic struct {
	client []kgo.Opt
	name   string
}

func parseTopic(address string) (topic, error) {
	hosts, name, _ := strings.Cut(strings.TrimPrefix(address, topicScheme), "/")
	brokers, sound := strings.Split(hosts, ","), topicName.MatchString(name)
	for _, broker := range brokers {
		host, port, err := net.SplitHostPort(broker)
		_, portErr := strconv.ParseUint(port, 10, 16)
		sound = sound && err == nil && portErr == nil && host != ""
	}
	if !sound {
		return topic{}, fmt.Errorf("%s is not of the form kafka://host:port/topic", address)
	}
	return topic{[]kgo.Opt{kgo.SeedBrokers(brokers...)}, name}, nil
}

// A topicOutput writes a record for each row, and a transaction for each delivery.
//
// The sink's epochs count the rows of --changes, which are the same in every run. A last answer is instead
// numbered by the updates that it has, so that it is written again only if there are more.
type topicOutput struct {
	ctx  context.Context
	sink *kafka.Sink[[]byte]
	// read is nil with --changes.
	read func() int64

	pending []byte
	// The job has delivered some rows. The sink has the epochs before next.
	rows, next uint64
	committed  []byte // the sink's receipt
}

func openTopicOutput(ctx context.Context, o options, start timely.Recovery, receipt []byte, read func() int64) (*topicOutput, error) {
	to, err := parseTopic(o.output)
	if err != nil {
		return nil, err
	}
	t := &topicOutput{ctx: ctx, sink: &kafka.Sink[[]byte]{
		Client: to.client, Topic: to.name, Encode: func(u differential.Update[[]byte]) (_, _ []byte, _ error) { return nil, u.Record, nil },
	}}
	if !o.changes {
		t.read = read
	}
	rows, n := binary.Uvarint(receipt) // No receipt is 0.
	t.rows, t.committed = rows, receipt[n:]
	from := durable.Resume{Job: start.Job, Receipt: t.committed}
	if !start.Durable {
		from = durable.Resume{Job: rand.Text(), Fresh: true}
	}
	has, err := t.sink.Open(ctx, from)
	t.next = has.Next
	return t, err
}

func (t *topicOutput) Write(p []byte) (int, error) {
	t.pending = append(t.pending, p...)
	return len(p), nil
}

func (t *topicOutput) deliver() (err error) {
	var rows []differential.Update[[]byte]
	for line := range bytes.Lines(t.pending) {
		rows = append(rows, differential.Update[[]byte]{Record: bytes.TrimSuffix(line, []byte("\n")), Diff: 1})
	}
	if t.pending = nil; len(rows) == 0 {
		return nil
	}
	end := t.rows + uint64(len(rows))
	if t.read != nil {
		end = uint64(t.read()) + 1
	} else {
		rows, t.rows = rows[min(end, max(t.next, t.rows))-t.rows:], end
	}
	if end > t.next {
		t.committed, err = t.sink.Commit(t.ctx, rows, end)
		t.next = end
	}
	return err
}

func (t *topicOutput) receipt() ([]byte, error) {
	return append(binary.AppendUvarint(nil, t.rows), t.committed...), nil
}
func (t *topicOutput) commit() error { return nil }
func (t *topicOutput) abandon()      { _ = t.sink.Close() } // It never fails.
