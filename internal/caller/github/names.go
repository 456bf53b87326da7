package github

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	product        = "DSH Testkit"
	artifactPrefix = "dsh-testkit-"
)

var (
	notInArtifactName = regexp.MustCompile(`[^A-Za-z0-9._]+`)
	artifactSuffix    = regexp.MustCompile(`--[a-z2-7]{8}$`)
)

// legLabel tells this use from the workflow's others, and is the same in every run.
func (j *job) legLabel(use int) string {
	label := j.Getenv("GITHUB_JOB")
	var matrix map[string]jsontext.Value
	// Outside a matrix the value is null or empty, and there is nothing to add.
	if json.Unmarshal([]byte(j.Getenv("DSH_TESTKIT_MATRIX")), &matrix) == nil && len(matrix) > 0 {
		var values []string
		for _, key := range slices.Sorted(maps.Keys(matrix)) {
			values = append(values, strings.Join(strings.Fields(strings.ReplaceAll(string(matrix[key]), `"`, "")), " "))
		}
		label += " (" + strings.Join(values, ", ") + ")"
	}
	if use > 1 {
		label += fmt.Sprintf(" #%d", use)
	}
	return label
}

// generatedCheckName holds the workflow's name, since GitHub may file a Check under any workflow of the commit.
func (j *job) generatedCheckName(use int) string {
	return shortened(render.Line(product+" / "+j.Getenv("GITHUB_WORKFLOW")+" / "+j.legLabel(use)), maxNameBytes)
}

// generatedArtifactName ends at random: a repeated name fails the upload, and a reusable workflow
// or a second attempt repeats everything else.
func (j *job) generatedArtifactName(use int) string {
	label := strings.Trim(notInArtifactName.ReplaceAllString(shortened(j.legLabel(use), 100), "-"), "-")
	return artifactPrefix + label + "--" + strings.ToLower(rand.Text()[:8])
}

// artifactLabel undoes generatedArtifactName, and leaves other names as they are.
func artifactLabel(name string) string {
	return strings.TrimPrefix(artifactSuffix.ReplaceAllString(name, ""), artifactPrefix)
}

// shortened cuts a name and keeps it distinct from others that start the same way.
func shortened(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%x", words.Cut(name, limit-8), digest[:4])
}
