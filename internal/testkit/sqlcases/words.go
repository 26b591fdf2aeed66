package sqlcases

import "strings"

// Uses returns statements that have a word, bare and quoted, in each sort of place where a name can stand.
func Uses(word string) []string {
	places := []string{
		"select @", "select 1 @", "select 1 as @", "select a + b @, 1", "select a or b @", "select @(1)", "select @()", "select @ 'x'", "select @.a", "select a.@",
		"select 1::@", "select f(@ => 1)", "select extract(@ from a)", "select from @", "select from t @", "select from @(1)", "select from f() t (@ int)",
		"select f() over (@)", "select f() over (rows @ preceding)", "select group by @(a)", "select order by @ nulls first", "with @ as (select) select",
		"insert into t (@) values (1)", "update t @ set a = 1", "update @ set @ = 1", "create table @ (@ int)", "create index @ on t (@)", "drop table @",
		"alter table @ add @ int", "set @ = @", "set @ 'x'", "set time zone @", "show @", "reset @", "release @", "deallocate @", "prepare @ as select",
		"explain (@ @) select", "copy @ to stdout (@ @)", "copy t to stdout @", "@", "@ a", "create @ a", "drop @ a", "alter table t @ a",
	}
	var uses []string
	for _, place := range places {
		uses = append(uses, strings.ReplaceAll(place, "@", word), strings.ReplaceAll(place, "@", `"`+word+`"`))
	}
	return uses
}
