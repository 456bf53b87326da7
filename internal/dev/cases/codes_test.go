package cases

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// asserters are the test helpers that fail unless a finding with the code was produced.
var asserters = []string{"has", "Has", "wantResult", "play"}

// TestEveryCodeIsProduced counts the `code` of a case's header, and a code that a Go test hands to one of the asserters.
func TestEveryCodeIsProduced(t *testing.T) {
	all, err := All()
	if err != nil {
		t.Fatal(err)
	}
	var produced []report.Code
	for _, c := range all {
		produced = append(produced, c.Codes...)
	}
	codes, asserted := map[string]report.Code{}, []string{}
	err = filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		isTest, isCatalog := strings.HasSuffix(path, "_test.go"), filepath.Dir(path) == filepath.FromSlash("../../shared/report") && filepath.Ext(path) == ".go"
		if err != nil || entry.IsDir() || !isTest && !isCatalog {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err == nil && isTest {
			asserted = append(asserted, assertedIn(file)...)
		} else if err == nil {
			maps.Copy(codes, declaredIn(file))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range asserted {
		produced = append(produced, codes[name])
	}
	for _, code := range report.Codes() {
		if !slices.Contains(produced, code) {
			t.Errorf("no test produces %s: give it a case, or assert it with one of %s", code, asserters)
		}
	}
}

// declaredIn maps the names of the catalog's variables to their codes.
func declaredIn(file *ast.File) map[string]report.Code {
	codes := map[string]report.Code{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			if call, ok := spec.Values[0].(*ast.CallExpr); ok && len(call.Args) > 0 {
				if first, ok := call.Args[0].(*ast.BasicLit); ok {
					code, _ := strconv.Unquote(first.Value)
					codes[spec.Names[0].Name] = report.Code(code)
				}
			}
		}
	}
	return codes
}

// assertedIn lists the names of the report package that a function passes to an asserter: directly, or from a table of its own.
func assertedIn(file *ast.File) (names []string) {
	for _, declaration := range file.Decls {
		var inTables []ast.Expr
		feedsTable := false
		for node := range ast.Preorder(declaration) {
			switch node := node.(type) {
			case *ast.CompositeLit:
				inTables = append(inTables, node.Elts...)
			case *ast.KeyValueExpr:
				inTables = append(inTables, node.Key, node.Value)
			case *ast.CallExpr:
				if slices.Contains(asserters, lastName(node.Fun)) {
					names = append(names, ofReport(node.Args)...)
					feedsTable = feedsTable || lastName(node.Fun) == "play" || slices.ContainsFunc(node.Args, func(arg ast.Expr) bool { return lastName(arg) == "code" })
				}
			}
		}
		if feedsTable {
			names = append(names, ofReport(inTables)...)
		}
	}
	return names
}

func lastName(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.Ident:
		return expression.Name
	case *ast.SelectorExpr:
		return expression.Sel.Name
	}
	return ""
}

func ofReport(expressions []ast.Expr) (names []string) {
	for _, expression := range expressions {
		if selector, ok := expression.(*ast.SelectorExpr); ok && lastName(selector.X) == "report" {
			names = append(names, selector.Sel.Name)
		}
	}
	return names
}

func TestAssertedIn_PassesOverAMention(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", `package p
		func direct() { r.has(report.Direct, report.Faked.Errorf("report.Quoted")) } // report.Commented
		func table()  { for _, test := range []row{{code: report.Listed}} { r.has(test.code) } }
		func other()  { _ = []any{report.Unused}; r.has(report.Direct); check(report.Compared) }`, 0)
	if got := assertedIn(file); err != nil || !slices.Equal(got, []string{"Direct", "Listed", "Direct"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
