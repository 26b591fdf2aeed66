package sqlparse_test

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/sqlparse"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
)

func ExampleParse() {
	statements, err := sqlparse.Parse("select Src, count(*) n from edges e, roots where (dst != 1) group by 1")
	if err != nil {
		panic(err)
	}
	fmt.Println(ast.Format(statements[0]))
	ast.Walk(statements[0], func(n ast.Node) bool {
		if table, ok := n.(*ast.Table); ok {
			fmt.Println(table.Name, "at", table.Position())
		}
		return true
	})
	// Output:
	// SELECT src, count(*) AS n FROM edges AS e, roots WHERE dst <> 1 GROUP BY 1
	// edges at 29
	// roots at 38
}
