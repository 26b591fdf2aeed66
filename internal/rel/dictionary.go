package rel

import (
	"math/rand/v2"
	"reflect"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Dictionary gives names small numbers, so that what follows can sort words and not text. It forgets the names that are no longer
// used, and uses their numbers again. Numbers depend on the schedule, so no result may depend on them.
//
// The claim is that, at every time, [Dictionary.Entries] pairs names and numbers one to one, and has the name of every numbered record
// whose count is not zero. Records are numbered as they come, in any order of times, so:
//
//  1. An entry is inserted at the frontier. Every record that will use it is at or after that.
//  2. It is retracted at a later frontier, once its records have cancelled and all their times are at or before every element of that
//     frontier. So at each time that lacks the entry, either none of its records counts yet, or all do and add up to nothing.
//  3. Frontiers only advance, so the next entry with that name or that number starts no sooner than this one ends.
//
// A count of records could not tell that they have cancelled, since the removal of one that was never added offsets the addition of another.
// So each entry sums its records' differences times their hashes, under a random salt. That errs about once in 2⁶³.
type Dictionary struct {
	scope   *timely.Scope
	table   nameTable
	numbers *numbering // nil until a number is needed
	// accounts has, for each entry, its salt, its sum, and the join of its records' times.
	accounts []uint64
	// announced is how many entries have been sent. The rest are new.
	announced int
	// cancelled counts the sums that have become zero since the last search for entries to forget.
	cancelled int
	// frontier is where entries were last inserted or retracted. It is saved, because that of a resumed dataflow starts lower.
	frontier timely.Frontier
	// uses has a stream for each collection that is numbered, which tells of its progress and of new entries.
	uses   []*timely.Stream[struct{}]
	mirror *mirror.Mirror
}

// Entry is a name and its number.
type Entry struct {
	Number uint64
	Name   string
}

// Retention says how long a [Dictionary] keeps the names of a collection.
type Retention bool

const (
	// UntilCancelled keeps a name until all its records have cancelled.
	UntilCancelled Retention = false
	// ForEver is quicker, and suits a collection that is fixed.
	ForEver Retention = true
)

// NewDictionary returns an empty dictionary for collections of a scope that is not a loop.
func NewDictionary(s *timely.Scope) *Dictionary {
	return &Dictionary{scope: s, frontier: timely.Frontier{{}}}
}

// Number replaces some pairs, which are Go values whose keys are strings, by what combine makes of them and their keys' numbers. It moves them to the
// owners of their keys, and costs a look-up in a hash table for each.
func (d *Dictionary) Number(pairs *Collection, keep Retention, of Type, combine func(pairs Records, numbers []uint64) Records) *Collection {
	codec, err := pairs.of.Codec(ByKey)
	if err != nil {
		fault.Raise(err)
	}
	keyFormat, _ := codec.Formats()
	var (
		names, vals column.Records
		positions   []int
		words       []uint64
	)
	numbered := pairs.exchanged("Number").Derive("Number", of, func(in *Chunk, send func(Chunk)) {
		if keep == ForEver {
			keyFormat.Encode(&names, record.RowsIn(reflect.ValueOf(in.Data).Elem()))
			positions = d.lookUp(positions[:0], &names)
			d.pin(positions)
		} else {
			codec.Encode(&names, &vals, in.Data)
			positions, words = d.lookUp(positions[:0], &names), vals.AppendHashes(words[:0])
			d.account(positions, words, in)
		}
		words = words[:0]
		for _, position := range positions {
			words = append(words, d.table.entries[position].number)
		}
		send(in.With(combine(in.Data, words)))
	}).As(state.Temporal)
	d.uses = append(d.uses, timely.Fuse(numbered.Updates(), "Number", func(_ timely.Stamp, _ []Chunk, emit func([]struct{})) {
		if d.announced < len(d.table.entries) {
			emit(make([]struct{}, 1))
		}
	}))
	return numbered
}

// lookUp appends the position of each name, and adds those that are new.
func (d *Dictionary) lookUp(positions []int, names *column.Records) []int {
	words := &names.Words[0]
	for i := range names.Len() {
		if i%warmRows == 0 {
			d.table.warm(words, i, min(i+warmRows, names.Len()))
		}
		position := d.table.find(words.At(i), names.Tail(i))
		if position < 0 {
			position = d.add(words.At(i), names.Tail(i))
		}
		positions = append(positions, position)
	}
	return positions
}

func (d *Dictionary) add(word uint64, name []byte) int {
	if d.numbers == nil {
		d.numbers = numberingOf(d.table.entries)
	}
	var never timely.Time
	d.accounts = append(append(d.accounts, rand.Uint64(), 0), never[:d.scope.Coordinates()]...)
	return d.table.add(word, name, d.numbers.take(partition.BinOf(column.Mix(0, word))))
}

// These are the parts of an account.
const (
	saltWord = iota
	sumWord
	timeWords
)

func (d *Dictionary) accountOf(position int) []uint64 {
	width := timeWords + d.scope.Coordinates()
	return d.accounts[position*width:][:width]
}

func (d *Dictionary) pin(positions []int) {
	for _, position := range positions {
		if e := &d.table.entries[position]; !e.pinned {
			e.pinned = true
			d.touch(position)
		}
	}
}

// account adds some updates, whose values have the given hashes, to the accounts of their names.
func (d *Dictionary) account(positions []int, hashes []uint64, in *Chunk) {
	for i, position := range positions {
		if d.table.entries[position].pinned {
			continue
		}
		a := d.accountOf(position)
		// One round of mixing is too nearly linear: the hashes of 1 and 4 would often add up to those of 2 and 3.
		hash := column.Mix(column.Mix(column.Mix(hashes[i], a[saltWord]), 0), 0)
		a[sumWord] += in.Diffs.At(i) * (hash | 1)
		if a[sumWord] == 0 {
			d.cancelled++
		}
		for c := range in.Times {
			a[timeWords+c] = max(a[timeWords+c], in.Times[c].At(i))
		}
		d.touch(position)
	}
}

// Entries returns the collection of the dictionary's entries, which are of the type [Entry]. It must be called once, after every call of [Dictionary.Number].
func (d *Dictionary) Entries() *Collection {
	uses := d.uses[0].Concat(d.uses[1:]...)
	op := timely.NewOperator(d.scope, "Dictionary")
	in, out := timely.NewInlet(op, uses), entrySender{outlet: timely.NewOutlet[Chunk](op)}
	held := out.outlet.NewCapabilitySet()
	held.Replace(d.frontier)
	in.Watch()
	d.declareStates(op)
	op.OnUsage(func(u *timely.Usage) {
		u.Records, u.Bytes = u.Records+len(d.table.entries), u.Bytes+d.table.bytes()+8*cap(d.accounts)+d.mirror.Bytes()
	})
	op.OnRun(func() {
		for range in.Messages() {
		}
		if len(in.Frontier()) == 0 {
			held.Replace(nil)
			return
		}
		d.advance(in.Frontier())
		for ; d.announced < len(d.table.entries); d.announced++ {
			out.add(&d.table, d.announced)
		}
		out.send(d.frontier, +1)
		d.forget(&out)
		held.Replace(d.frontier)
	})
	return New(out.outlet.Stream(), TypeOf[Entry]()).Unsigned()
}

// advance makes the dictionary's frontier the least times that are at or after both it and another.
func (d *Dictionary) advance(other timely.Frontier) {
	var both timely.Frontier
	for _, t := range d.frontier {
		for _, u := range other {
			both.Insert(t.Join(u))
		}
	}
	d.frontier = both
}

// forget retracts and removes the entries that are no longer used. It reads all entries, so it waits until many may have fallen out of use.
func (d *Dictionary) forget(out *entrySender) {
	const share, few = 4, 32
	if d.cancelled < few+len(d.table.entries)/share {
		return
	}
	since, _ := meetOf(d.frontier)
	isUnused := func(position int) bool {
		a := d.accountOf(position)
		var latest timely.Time
		copy(latest[:], a[timeWords:])
		return !d.table.entries[position].pinned && a[sumWord] == 0 && latest.LessEqual(since)
	}
	var kept []uint64
	for _, slot := range d.table.slots {
		switch position := positionIn(slot); {
		case slot == 0:
		case isUnused(position):
			d.touch(position)
			out.add(&d.table, position)
		default:
			kept = append(kept, slot)
		}
	}
	d.cancelled = 0
	if len(kept) == len(d.table.entries) {
		return
	}
	out.send(d.frontier, -1)
	var accounts []uint64
	for _, slot := range kept {
		accounts = append(accounts, d.accountOf(positionIn(slot))...)
	}
	d.table, d.accounts, d.numbers, d.announced = d.table.only(kept), accounts, nil, len(kept)
}

// exchanged returns the collection with each update on the worker that owns its key. It neither sorts nor waits.
func (c *Collection) exchanged(name string) *Collection {
	if c.scope.Worker().Peers() == 1 && fastpath.SoleWorker.Take() {
		return c
	}
	updates := c.Updates()
	op := timely.NewOperator(c.scope, name)
	codec := mustCodec(op, c.of, ByKey)
	in, out := pageInlet(op, updates, c.of, codec, c.scope.Worker().Hooks().Partitions()), timely.NewOutlet[Chunk](op)
	var u arrange.Updates
	op.OnRun(func() {
		for stamp, pages := range in.Messages() {
			for _, p := range pages {
				u.Reset(schemaOf(codec, c.scope))
				p.Page.Unpack(&u)
				out.Send(stamp, []Chunk{{codec.Decode(&u.Keys, &u.Vals), u.Times, u.Diffs}})
			}
		}
	})
	return &Collection{scope: c.scope, of: c.of, facts: c.facts, stream: asPlumbing(out.Stream())}
}
