package dashboard

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func metricsHandler(p *Page) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), prometheus.CollectorFunc(p.collect))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type metric struct {
	*prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("gyre_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) metric {
	return metric{gauge(name+"_total", help, labels...).Desc, prometheus.CounterValue}
}

var (
	ofOperator = []string{"dataflow", "operator", "name"}
	ofWorker   = []string{"dataflow", "operator", "name", "worker"}

	workersMetric    = gauge("workers", "Workers in all processes.")
	checkpointMetric = gauge("checkpoint_age_seconds", "Time since this run last published a checkpoint.")
	networkMetric    = counter("network_bytes", "Bytes that a process has exchanged with the others.", "process", "direction")
	oldestMetric     = gauge("oldest_unfinished_epoch", "The earliest epoch in which anything may still happen.", "dataflow")
	waitMetric       = gauge("oldest_unfinished_epoch_wait_seconds", "How long that epoch has been the earliest.", "dataflow")
	frontierMetric   = gauge("frontier_epoch", "The earliest epoch in which an operator may still send.", ofOperator...)
	inMetric         = counter("records_in", "Records that an operator has read.", ofWorker...)
	outMetric        = counter("records_out", "Records that an operator has sent.", ofWorker...)
	busyMetric       = counter("busy_seconds", "Time spent in an operator.", ofWorker...)
	bytesMetric      = gauge("arrangement_bytes", "Memory of an operator's arrangement, and of updates on their way into it.", ofWorker...)
	storedMetric     = gauge("stored_records", "Records in an operator's state.", ofWorker...)
	queuedMetric     = gauge("queued_records", "Records, or bundles of updates, that wait at an operator's inlets.", ofWorker...)
	lateMetric       = counter("late_records", "Records that an operator has refused, for being late or wrongly dated.", ofWorker...)
	heldMetric       = gauge("held_back", "1 while a source waits for the dataflow, or a sink makes the sources wait.", ofWorker...)
)

type emitter func(m metric, value float64, labels ...string)

func (p *Page) collect(out chan<- prometheus.Metric) {
	emit := func(m metric, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(m.Desc, m.kind, value, labels...)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	m, now := p.model, p.now()
	if emit(workersMetric, float64(m.run.Workers)); m.checkpointed > 0 {
		emit(checkpointMetric, age(now, m.checkpointed).Seconds())
	}
	for process, t := range m.traffic {
		emit(networkMetric, float64(t.Sent), strconv.Itoa(process), "sent")
		emit(networkMetric, float64(t.Received), strconv.Itoa(process), "received")
	}
	for _, d := range m.dataflows {
		d.collect(emit, now)
	}
}

func (d *dataflow) collect(emit emitter, now int64) {
	id, o := strconv.Itoa(d.id), d.outlook()
	if len(o.holdings) > 0 {
		emit(oldestMetric, float64(d.oldest), id)
		emit(waitMetric, age(now, d.since).Seconds(), id)
	}
	for i, op := range d.Operators {
		if f := o.frontierOf(i); len(f) > 0 {
			emit(frontierMetric, float64(f[0].Epoch()), id, strconv.Itoa(i), op.Name)
		}
		for worker, w := range d.work[i] {
			labels := []string{id, strconv.Itoa(i), op.Name, strconv.Itoa(worker)}
			emit(inMetric, float64(w.in), labels...)
			emit(outMetric, float64(w.out), labels...)
			if emit(busyMetric, w.busy.Seconds(), labels...); op.Fused {
				continue
			}
			emit(bytesMetric, float64(w.Bytes), labels...)
			emit(storedMetric, float64(w.Records), labels...)
			emit(queuedMetric, float64(w.Queued), labels...)
			emit(lateMetric, float64(w.Refused), labels...)
			emit(heldMetric, map[bool]float64{true: 1}[w.HeldBack], labels...)
		}
	}
}
