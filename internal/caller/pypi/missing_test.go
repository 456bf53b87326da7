package pypi

import (
	"errors"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestVersions_WithoutPipNamesTheCause(t *testing.T) {
	has := func(err error, code report.Code) bool {
		finding, ok := errors.AsType[report.Finding](err)
		return ok && finding.Code == code
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := (Client{Arch: "amd64"}).Versions(t.Context(), "sample"); !has(err, report.PipMissing) {
		t.Errorf("got %v", err)
	}
}
