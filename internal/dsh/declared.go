package dsh

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// DeclaredRows returns the ids of the rows that a patch inserts and does not disable, as far as it can be read.
func DeclaredRows(patch []byte) (ids []string) {
	var entries []struct {
		Insert []struct {
			ID       string
			Disabled yaml.Node
		}
	}
	_ = yaml.Unmarshal(patch, &entries) // a run says what is wrong with it
	for _, entry := range entries {
		for _, row := range entry.Insert {
			if row.ID != "" && (row.Disabled.IsZero() || row.Disabled.Value == "false") {
				ids = append(ids, row.ID)
			}
		}
	}
	return ids
}

// MayBeUserData reports whether residue, by its path in a report, is in the DSH home and is no patch or profile of the host's.
func MayBeUserData(residue string) bool {
	inside, ok := strings.CutPrefix(residue, "dsh-home/")
	return ok && !IsHostConfig(inside) && !IsHostConfig(inside+"/"+manifest.FileName)
}
