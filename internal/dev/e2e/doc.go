// Package e2e tests the built binary against the real host in real containers. Run it with `make test`.
//
// Each file in testdata/cases is one plugin and the result that it must get; docs/contributing.md has the format.
package e2e
