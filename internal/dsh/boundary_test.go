package dsh

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	hostsWords = regexp.MustCompile(`@deepseek-ai|deepseek[-_]harness|\bDSH_(HOME|TELEMETRY)|(?i:cordis)|\.dsh(/|"|$)|\bprofiles[/"]|--dump-config|__DSH_|__ModuleLoader__`)
	// These take advice for an author, who has to be told the host's names.
	advice = []string{"Errorf", "Warnf", "WithFix", "blocking", "allowable", "deciding"}
)

// TestOnlyTheAdapterKnowsTheHost looks for the host's packages, variables and paths in the strings of the product's other code.
func TestOnlyTheAdapterKnowsTheHost(t *testing.T) {
	positions := token.NewFileSet()
	for _, folder := range []string{"../caller", "../container", "../shared", "../../cmd"} {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(positions, path, nil, 0)
			if err != nil {
				return err
			}
			ast.Inspect(file, func(node ast.Node) bool {
				if text, ok := node.(*ast.BasicLit); ok && hostsWords.MatchString(text.Value) {
					t.Errorf("%s: %q belongs in internal/dsh", positions.Position(text.Pos()), hostsWords.FindString(text.Value))
				}
				return !isAdvice(node)
			})
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// isAdvice covers a finding's text, a constant that holds a fix, and the documentation in a field's tag.
func isAdvice(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.CallExpr:
		name, _ := node.Fun.(*ast.Ident)
		if method, ok := node.Fun.(*ast.SelectorExpr); ok {
			if receiver, ok := method.X.(*ast.Ident); !ok || receiver.Name != "fmt" {
				name = method.Sel
			}
		}
		return name != nil && slices.Contains(advice, name.Name)
	case *ast.ValueSpec:
		return strings.HasSuffix(node.Names[0].Name, "Fix") ||
			node.Names[0].Name == "ownedVariable" // the names that a scenario may not set are part of its stored format
	case *ast.Field:
		return true
	}
	return false
}
