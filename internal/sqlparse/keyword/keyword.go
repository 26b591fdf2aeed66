// Package keyword says where a word of SQL may serve as a name without quotes.
package keyword

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Limits is the set of roles that a word cannot have. It is empty for a word that is no keyword, and for every quoted name.
type Limits uint8

const (
	// NoColumn marks a word that cannot name a column, a table or a schema, except after a dot.
	NoColumn Limits = 1 << iota
	// NoFunction marks a word that cannot name a function or a type, except after a dot.
	NoFunction
	// NoBareLabel marks a word that names an output column only after AS.
	NoBareLabel
	// Contextual marks a word that can be any name, but is read as a keyword in some places where a name could stand.
	Contextual
	// Known marks every keyword. Only the field of EXTRACT and the zone of SET TIME ZONE cannot be one.
	Known

	// Reserved marks a word that can be only a label.
	Reserved = NoColumn | NoFunction
)

const (
	reserved = `all analyse analyze and any array as asc asymmetric both case cast check collate column constraint create current_catalog
		current_date current_role current_time current_timestamp current_user default deferrable desc distinct do else end except false fetch for
		foreign from grant group having in initially intersect into lateral leading limit localtime localtimestamp not null offset on only or order
		placing primary references returning select session_user some symmetric system_user table then to trailing true union unique user using
		variadic when where window with`
	noColumn = `authorization binary collation concurrently cross current_schema freeze full ilike inner is isnull join left like natural notnull
		outer overlaps right similar tablesample verbose`
	noFunction = `between bigint bit boolean char character coalesce dec decimal exists extract float greatest grouping inout int integer interval
		json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize json_table json_value least
		merge_action national nchar none normalize nullif numeric out overlay position precision real row setof smallint substring time timestamp
		treat trim values varchar xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`
	noBareLabel = `array as char character create day except fetch filter for from grant group having hour intersect into isnull limit minute month
		notnull offset on order over overlaps precision returning second to union varying where window with within without year`
	contextual = `cube exclude format groups nulls operator ordinality partition range recursive rollup rows unbounded`
	others     = `abort absent absolute access action add admin after aggregate also alter always asensitive assertion assignment at atomic attach attribute
		backward before begin breadth by cache call called cascade cascaded catalog chain characteristics checkpoint class close cluster columns
		comment comments commit committed compression conditional configuration conflict connection constraints content continue conversion copy
		cost csv current cursor cycle data database deallocate declare defaults deferred definer delete delimiter delimiters depends depth detach
		dictionary disable discard document domain double drop each empty enable encoding encrypted enforced enum error escape event excluding
		exclusive execute explain expression extension external family finalize first following force forward function functions generated global
		granted handler header hold identity if immediate immutable implicit import include including increment indent index indexes inherit
		inherits inline input insensitive insert instead invoker isolation keep key keys label language large last leakproof level listen load
		local location lock locked logged mapping match matched materialized maxvalue merge method minvalue mode move name names nested new next
		nfc nfd nfkc nfkd no normalized nothing notify nowait object objects of off oids old omit option options others overriding owned owner
		parallel parameter parser partial passing password path period plan plans policy preceding prepare prepared preserve prior privileges
		procedural procedure procedures program publication quote quotes read reassign ref referencing refresh reindex relative release rename
		repeatable replace replica reset restart restrict return returns revoke role rollback routine routines rule savepoint scalar schema
		schemas scroll search security sequence sequences serializable server session set sets share show simple skip snapshot source sql stable
		standalone start statement statistics stdin stdout storage stored strict string strip subscription support sysid system tables tablespace
		target temp template temporary text ties transaction transform trigger truncate trusted type types uescape uncommitted unconditional
		unencrypted unknown unlisten unlogged until update vacuum valid validate validator value version view views virtual volatile whitespace
		work wrapper write xml yes zone`
)

type entry struct {
	word   string
	limits Limits
}

var table = sync.OnceValue(func() map[string]entry {
	entries := map[string]entry{}
	lists := map[Limits]string{Reserved: reserved, NoColumn: noColumn, NoFunction: noFunction, NoBareLabel: noBareLabel, Contextual: contextual, Known: others}
	for limits, words := range lists {
		for word := range strings.FieldsSeq(words) {
			entries[word] = entry{word, entries[word].limits | limits | Known}
		}
	}
	return entries
})

// Words returns all the keywords, in order.
func Words() []string { return slices.Sorted(maps.Keys(table())) }

// Fold returns a word with its ASCII letters in lower case, and the limits on its use.
// It allocates only for a word that has capitals and is no keyword.
func Fold(word string) (string, Limits) {
	var space [64]byte
	folded := append(space[:0], word...)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + ('a' - 'A')
		}
	}
	if e, ok := table()[string(folded)]; ok {
		return e.word, e.limits
	}
	if string(folded) == word {
		return word, 0
	}
	return string(folded), 0
}
