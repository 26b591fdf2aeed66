package sqlcases

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// grammar has the alternatives for each <symbol>, with " | " between them. The first leads to an end. A symbol with a ? is left out
// more often than not. Operators get no parentheses, so precedence decides the tree, and some statements are not valid.
var grammar = map[string]string{
	"statement": `<query> | <query> | <query> | select <expr> | select <expr> | select <expr> <label> | <write> | <define> | <utility>`,
	"name":      `a | b | t | u | X1 | "Q r" | "select" | é | a | b | t | <soft>`,
	"soft": `year | rows | range | values | time | row | double | set | nulls | operator | cube | if | escape | at | filter | over | int | ` +
		`exists | current | first | unbounded | partition | recursive | national | interval | trim | grouping | format | local | session`,
	"label":   `as <name> | <name> | and | as from | is | not | like | collate | left | null`,
	"names":   `<name> | <name> , <name>`,
	"table":   `<name> | <name> | <name> . <name> | a . b . order`,
	"literal": `1 | 0 | 2147483648 | 1.5 | .5e-3 | 1_000 | 0x1F | 'x' | 'it''s' | E'\n\u00e9' | $$a'b$$ | U&'\0041' | b'01' | X'f' | N'n' | null | true | $1`,
	"op":      `+ | - | * | / | % | ^ | = | < | >= | != | || | ->> | @> | ~ | operator ( + ) | operator ( s . = )`,
	"type": `int | text | bigint | double precision | float ( 10 ) | numeric ( 5 , 2 ) | char | character varying ( 3 ) | bit | bit varying | ` +
		`timestamp ( 3 ) with time zone | time without time zone | interval <fields>? | interval ( 2 ) | s . t ( 1 ) | int [ ] | text array [ 2 ] | "char" | json`,
	"fields": `year | day to second ( 2 ) | year to month | hour to minute | second`,
	"not":    `not`,
	"exprs":  `<expr> | <expr> , <expr>`,
	"expr": `<name> | <literal> | <primary> | <primary> | <primary> | <expr> <op> <expr> | <expr> <op> <expr> | <expr> <op> <expr> | - <expr> | + <expr> | ` +
		`~ <expr> | not <expr> | <expr> and <expr> | <expr> or <expr> | <expr> is <not>? <test> | <expr> isnull | <expr> :: <type> | ` +
		`<expr> is <not>? distinct from <expr> | <expr> <not>? between <symmetry>? <expr> and <expr> | <expr> <not>? <like> <expr> <escape>? | ` +
		`<expr> <not>? in ( <exprs> ) | <expr> <not>? in ( <query> ) | <expr> <op> any ( <expr> ) | <expr> <op> all ( <query> ) | ` +
		`<expr> <not>? like some ( <expr> ) | <expr> at time zone <expr> | <expr> at local | <expr> collate "C" | ( a , b ) overlaps row ( <expr> , 1 )`,
	"test":     `null | true | false | unknown | nfc normalized`,
	"symmetry": `symmetric | asymmetric`,
	"like":     `like | ilike | similar to`,
	"escape":   `escape <expr>`,
	"primary": `<name> | <literal> | <table> <selector>? | ( <expr> ) <selector>? | ( <expr> ) | ( <query> ) <selector>? | exists ( <query> ) | ` +
		`array ( <query> ) | array [ <exprs>? ] | array [ [ <exprs> ] , [ ] ] | row ( <exprs>? ) | ( <expr> , <exprs> ) | <type> '1' | ` +
		`interval '1' <fields> | case <expr>? when <expr> then <expr> <else>? end | <call> | <call> <within>? <filter>? <over>? | <special>`,
	"selector": `. f | . * | [ <expr> ] <selector>? | [ <expr>? : <expr>? ] <selector>? | . <name> <selector>`,
	"else":     `else <expr>`,
	"call":     `f ( <exprs>? ) | count ( * ) | <table> ( <distinct>? <exprs> <order>? ) | f ( <name> => <expr> ) | f ( 1 , variadic <expr> ) | left ( <exprs> )`,
	"special": `current_date | cast ( <expr> as <type> ) | coalesce ( <exprs> ) | nullif ( <expr> , <expr> ) | extract ( year from <expr> ) | ` +
		`position ( <expr> in <expr> ) | substring ( <expr> from <expr> for <expr> ) | substring ( <expr> for <expr> ) | substring ( <exprs> ) | ` +
		`substring ( <expr> similar <expr> escape <expr> ) | overlay ( a placing <expr> from 1 ) | trim ( leading <expr>? from <exprs> ) | trim ( <exprs> ) | ` +
		`current_timestamp ( 2 ) | current_schema | user | grouping ( <exprs> ) | normalize ( <expr> , nfd ) | collation for ( <expr> )`,
	"distinct":  `distinct | all`,
	"within":    `within group ( <order> )`,
	"filter":    `filter ( <where> )`,
	"over":      `over <name> | over <window> | over <window>`,
	"window":    `( <name>? <partition>? <order>? <frame>? ) | ( <frame> )`,
	"partition": `partition by <exprs>`,
	"frame":     `rows <bound> <exclude>? | range between <bound> and <bound> | groups between <bound> and <bound> <exclude>?`,
	"bound":     `current row | unbounded preceding | unbounded following | <expr> preceding | <expr> following`,
	"exclude":   `exclude ties | exclude group | exclude current row | exclude no others`,
	"order":     `order by <expr> <direction>? | order by <expr> , <expr> <direction>`,
	"direction": `desc | asc | using > | nulls first | desc nulls last`,
	"query":     `<select> | <select> | <with>? <body> <order>? <limit>? <lock>?`,
	"body":      `<select> | <select> | ( <query> ) | <body> <setop> <distinct>? <body> | values ( <exprs> ) , ( 1 ) | table <table>`,
	"setop":     `union | intersect | except`,
	"select":    `select 1 | select <targets> <from>? | select <pick>? <targets>? <from> <where>? <group>? <having>? <windows>?`,
	"pick":      `distinct | all | distinct on ( <exprs> )`,
	"targets":   `* | <expr> <label>? | <expr> , <targets>`,
	"from":      `from <item> | from <item> , <item>`,
	"item": `<table> <alias>? | only <table> | <lateral>? ( <query> ) <alias>? | <item> <join> <item> on <expr> | <item> <join> <item> using ( <names> ) | ` +
		`<item> natural <join> <item> | <item> cross join <item> | ( <item> <join> <item> on true ) <alias>? | ( ( <query> ) <alias>? ) | ` +
		`<lateral>? <call> <ordinality>? <alias>? | <special> as <name>? ( a <type> ) | rows from ( <call> , f ( ) as ( a int ) ) <ordinality>?`,
	"lateral":    `lateral`,
	"ordinality": `with ordinality`,
	"alias":      `<name> | as <name> | <name> ( <names> )`,
	"join":       `join | inner join | left join | right outer join | full join`,
	"where":      `where <expr>`,
	"group":      `group by <distinct>? <grouping>`,
	"grouping":   `<expr> | ( ) | rollup ( <exprs> ) | cube ( <exprs> ) | grouping sets ( <grouping> ) | <grouping> , <grouping>`,
	"having":     `having <expr>`,
	"windows":    `window <name> as <window>`,
	"limit":      `limit <expr> | limit all offset <expr> | offset <expr> rows | fetch first <expr>? rows only | offset 1 fetch next <primary> row with ties`,
	"lock":       `for update | for key share of <table> nowait | for read only | for no key update skip locked`,
	"with":       `with <cte> | with recursive <cte> , <cte>`,
	"cte": `<name> as ( <query> ) | <name> ( <names> ) as <not>? materialized ( <query> ) | <name> as ( <write> ) | ` +
		`t as ( <query> ) search depth first by <names> set s cycle <names> set c to <primary> default 0 using p`,
	"write": `delete from <table> <name>? <where>? <returning>? | <with>? delete from t using <item> | insert into <table> default values | ` +
		`<with>? insert into <table> <columns>? <query> <conflict>? <returning>? | update <table> <name>? set <assign> <from>? <where>? <returning>?`,
	"columns":   `( <names> )`,
	"returning": `returning <targets>`,
	"assign":    `<name> = <expr> | a = default , <assign> | ( <names> ) = <expr>`,
	"conflict":  `on conflict do nothing | on conflict ( <key> ) <where>? do update set <assign> <where>? | on conflict on constraint <name> do nothing`,
	"key":       `<name> | <name> desc nulls last | ( <expr> ) | <call> | <special> | <key> , <key>`,
	"define": `drop table <table> | drop materialized view if exists <table> , b cascade | create table <missing>? <table> ( <element> ) | ` +
		`create temp table <table> <columns>? as <query> | create or replace view <table> <columns>? as <query> | ` +
		`create materialized view <missing>? <table> as <query> with no data | create unique index <name>? on <table> ( <key> ) <where>? | ` +
		`create index <missing> i on t using btree ( a ) include ( b ) nulls not distinct | alter table <table> add <missing>? <name> <type> <constraint>? | ` +
		`truncate <table> , only b restart identity`,
	"missing":    `if not exists`,
	"element":    `<name> <type> <constraint>? | primary key ( <names> ) | constraint <name> check ( <expr> ) | unique ( <names> ) | <element> , <element>`,
	"constraint": `not null | null | default <expr> | check ( <expr> ) | primary key | constraint c unique nulls not distinct | collate "C" | <constraint> <constraint>`,
	"utility": `begin <mode>? | start transaction <mode> , <mode> | commit work and chain | abort | rollback to <name> | release savepoint <name> | ` +
		`set <table> to <value> | set local <name> = <value> , <value> | set time zone <value> | set transaction <mode> | set role <value> | show <table> | ` +
		`reset <name> | discard all | prepare <name> ( <type> ) as <query> | execute <name> ( <exprs> ) | deallocate <name> | explain analyze <write> | ` +
		`explain ( <name> <value>? ) <query> | copy <table> <columns>? from stdin <old>? <where>? | copy ( <query> ) to 'f' with ( <name> <value>? , b ( <names> ) )`,
	"mode":  `read only | isolation level repeatable read | not deferrable`,
	"value": `1 | - 1.5 | 'x' | on | true | default | <name>`,
	"old":   `csv header | binary | delimiter as ',' null '' | force not null <names> | force quote * | with <old> <old>`,
}

// Random returns a statement, which is valid more often than not.
func Random(r *rand.Rand) string { return strings.Join(expand(r, nil, "statement", 4+r.IntN(5)), " ") }

func expand(r *rand.Rand, tokens []string, symbol string, depth int) []string {
	alternatives := strings.Split(grammar[symbol], " | ")
	if depth <= 0 {
		alternatives = alternatives[:1]
	}
	for token := range strings.FieldsSeq(alternatives[r.IntN(len(alternatives))]) {
		inner := strings.Trim(token, "<>?")
		switch {
		case token[0] != '<' || grammar[inner] == "":
			tokens = append(tokens, token)
		case !strings.HasSuffix(token, "?") || r.IntN(5) < 2:
			tokens = expand(r, tokens, inner, depth-1)
		}
	}
	return tokens
}

var tokenPattern = regexp.MustCompile(`(?s)(?:\w|U&)?'(?:[^']|'')*'|"[^"]*"|--.*?\n|[\pL\d_$]+|::|[-+*/<>=~!@#%^&|]+|\S`)

// Mutant returns a random statement, or one of the corpus, with small damage.
func Mutant(r *rand.Rand, corpus []string) string {
	pick := func() string {
		if r.IntN(2) == 0 {
			return Random(r)
		}
		return corpus[r.IntN(len(corpus))]
	}
	return mutate(r, pick(), pick())
}

// mutate deletes, repeats, swaps, joins, replaces or inserts a token or two of sql. New tokens come from donor.
func mutate(r *rand.Rand, sql, donor string) string {
	tokens, spare := tokenPattern.FindAllString(sql, -1), tokenPattern.FindAllString(donor, -1)
	for range 1 + r.IntN(2) {
		if len(tokens) < 2 || len(spare) == 0 {
			break
		}
		i, other := r.IntN(len(tokens)-1), spare[r.IntN(len(spare))]
		switch r.IntN(7) {
		case 0, 1:
			tokens = slices.Delete(tokens, i+1, i+2)
		case 2:
			tokens = slices.Insert(tokens, i, tokens[i])
		case 3:
			tokens[i], tokens[i+1] = tokens[i+1], tokens[i]
		case 4:
			tokens = slices.Replace(tokens, i, i+2, tokens[i]+tokens[i+1])
		case 5:
			tokens[i+1] = other
		default:
			tokens = slices.Insert(tokens, i+1+r.IntN(2), other)
		}
	}
	return strings.Join(tokens, " ")
}
