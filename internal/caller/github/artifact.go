package github

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Bounds on what a fork can make a trusted job download, hold and write.
const (
	maxRelayedArtifacts = 25
	maxArtifactPages    = 10
	maxArtifactBytes    = 256 << 20
	// A report takes far more memory decoded than stored, and a Check shows 64 KB of it.
	maxRelayedReportBytes = 8 << 20
	downloadTimeout       = 3 * time.Minute
)

func (a *api) describeRun(ctx context.Context, id int64) (headSHA, conclusion string, err error) {
	var run *gh.WorkflowRun
	err = a.call(ctx, func(ctx context.Context, client *gh.Client) (response *gh.Response, err error) {
		run, response, err = client.Actions.GetWorkflowRunByID(ctx, a.owner, a.repo, id)
		return response, err
	})
	return run.GetHeadSHA(), run.GetConclusion(), err
}

// listArtifacts finds the one with a name or, with none, all that the action named.
// Where a job was run again, only its last artifact counts.
func (a *api) listArtifacts(ctx context.Context, runID int64, name string) ([]*gh.Artifact, error) {
	newest := map[string]*gh.Artifact{}
	for page := 1; page != 0; {
		if page > maxArtifactPages {
			return nil, fmt.Errorf("it has more than %d pages of artifacts", maxArtifactPages)
		}
		var list *gh.ArtifactList
		err := a.call(ctx, func(ctx context.Context, client *gh.Client) (response *gh.Response, err error) {
			list, response, err = client.Actions.ListWorkflowRunArtifacts(ctx, a.owner, a.repo, runID, &gh.ListOptions{Page: page, PerPage: 100})
			if err == nil {
				page = response.NextPage
			}
			return response, err
		})
		if err != nil {
			return nil, err
		}
		for _, artifact := range list.Artifacts {
			wanted := artifact.GetName() == name || name == "" && strings.HasPrefix(artifact.GetName(), artifactPrefix)
			if label := artifactLabel(artifact.GetName()); wanted && !artifact.GetExpired() && artifact.GetID() > newest[label].GetID() {
				newest[label] = artifact
			}
		}
	}
	if len(newest) > maxRelayedArtifacts {
		return nil, fmt.Errorf("it has %d results, and the limit is %d: merge them, and name that one in artifact-name", len(newest), maxRelayedArtifacts)
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b *gh.Artifact) int { return cmp.Compare(a.GetName(), b.GetName()) }), nil
}

// fetchReport reads report.json, and nothing else, from an artifact.
func (a *api) fetchReport(ctx context.Context, artifact *gh.Artifact, scratch string) (*report.Report, error) {
	tooLarge := fmt.Errorf("it is larger than %d MiB", maxArtifactBytes>>20)
	if artifact.GetSizeInBytes() > maxArtifactBytes {
		return nil, tooLarge
	}
	file, err := os.CreateTemp(scratch, "artifact-*.zip")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	var size int64
	err = a.callWithin(ctx, downloadTimeout, func(ctx context.Context, client *gh.Client) (*gh.Response, error) {
		location, response, err := client.Actions.DownloadArtifact(ctx, a.owner, a.repo, artifact.GetID(), 1)
		if err != nil {
			return response, err
		}
		size, err = download(ctx, location.String(), io.NewOffsetWriter(file, 0))
		return nil, err
	})
	switch {
	case err != nil:
		return nil, err
	case size > maxArtifactBytes:
		return nil, tooLarge
	}
	return reportInZip(file, size)
}

// download sends no token: the address is signed. For the same reason its errors leave the address out.
func download(ctx context.Context, address string, to io.Writer) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, withoutURL(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the download answered %s", response.Status)
	}
	return io.Copy(to, io.LimitReader(response.Body, maxArtifactBytes+1))
}

func withoutURL(err error) error {
	var located *url.Error
	if errors.As(err, &located) {
		return located.Err
	}
	return err
}

func reportInZip(data io.ReaderAt, size int64) (*report.Report, error) {
	archive, err := zip.NewReader(data, size)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == report.FileName })
	if i < 0 {
		return nil, fmt.Errorf("it holds no %s", report.FileName)
	}
	// The zip reader fails an entry that outgrows the size that it declares.
	if archive.File[i].UncompressedSize64 > maxRelayedReportBytes {
		return nil, fmt.Errorf("its %s is larger than %d MiB", report.FileName, maxRelayedReportBytes>>20)
	}
	content, err := archive.File[i].Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return report.Decode(content)
}
