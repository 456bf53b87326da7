package docker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/jsonmessage"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

const (
	officialImage = "node:%d-slim"
	// standInImage is what scripts/setup.sh builds where no image registry answers.
	standInImage = "dsh-testkit-base:node%d"

	imageRepository = "dsh-testkit"
	workerPath      = "usr/local/libexec/dsh-test"
)

// baseImage prefers what the engine has, so that a warm run needs no network.
func (r *Runner) baseImage(ctx context.Context) (string, image.InspectResponse, error) {
	node := cmp.Or(r.Node, scenario.DefaultNode)
	names := []string{fmt.Sprintf(officialImage, node), fmt.Sprintf(standInImage, node)}
	if r.BaseImage != "" {
		names = []string{r.BaseImage}
	}
	for _, name := range names {
		if base, err := r.api.ImageInspect(ctx, name); !errdefs.IsNotFound(err) {
			return name, base, err
		}
	}
	r.Progress("pulling " + names[0])
	if err := r.pull(ctx, names[0]); err != nil {
		return "", image.InspectResponse{}, fmt.Errorf("the base image %s is absent and cannot be pulled (pull or load it yourself, or name another with --base-image): %w", names[0], err)
	}
	base, err := r.api.ImageInspect(ctx, names[0])
	return names[0], base, err
}

// awaitProgress reads an answer whose error, if there is one, comes at its end.
func awaitProgress(progress io.ReadCloser) error {
	defer progress.Close()
	return jsonmessage.DisplayJSONMessagesStream(progress, io.Discard, 0, false, nil)
}

// findWorker returns this binary where it can run in the image, else the Linux build that is shipped beside it.
func findWorker(arch string) (string, error) {
	self, err := os.Executable()
	if err != nil || runtime.GOOS == "linux" && runtime.GOARCH == arch {
		return self, err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "dsh-test-linux-"+arch)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("the container needs a Linux build of dsh-test for %s at %s; release archives hold one", arch, path)
	}
	return path, nil
}

// Prepare builds the image of a spec ahead of its first use.
func (r *Runner) Prepare(ctx context.Context, spec runner.Spec) error {
	_, err := r.image(ctx, r.stack(spec))
	return err
}

// stack puts the worker on top, since it changes most often.
func (r *Runner) stack(spec runner.Spec) []runner.Layer {
	uid, gid := containerUser()
	worker := runner.Layer{Digest: fmt.Sprintln(r.workerDigest, uid, gid), Open: func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() {
			out := archive.NewWriter(writer)
			// Without an entry of its own the user has no name, and os.userInfo() throws.
			passwd := fmt.Sprintf("root:x:0:0::/root:/bin/bash\ntester:x:%d:%d::%s/home:/bin/bash\n", uid, gid, workDir)
			writer.CloseWithError(errors.Join(
				out.AddBytes("etc/passwd", []byte(passwd)), out.AddBytes("etc/group", fmt.Appendf(nil, "root:x:0:\ntester:x:%d:\n", gid)),
				out.AddFile(workerPath, r.worker, true), out.Close()))
		}()
		return reader, nil
	}}
	return append(spec.Layers[:len(spec.Layers):len(spec.Layers)], worker)
}

// image returns the id of the base with the layers on it. Its tag is a hash of all that is in it.
func (r *Runner) image(ctx context.Context, layers []runner.Layer) (string, error) {
	if len(layers) == 0 {
		return r.baseID, nil
	}
	contents := bytes.NewBufferString(r.baseID)
	for _, layer := range layers {
		contents.WriteString("\n" + layer.Digest)
	}
	key := fmt.Sprintf("%.16x", sha256.Sum256(contents.Bytes()))
	tag := imageRepository + ":" + key
	if built, err := r.api.ImageInspect(ctx, tag); !errdefs.IsNotFound(err) {
		return built.ID, err
	}
	unlock, err := r.Lock(ctx, "image-"+key)
	if err != nil {
		return "", err
	}
	defer unlock()
	if built, err := r.api.ImageInspect(ctx, tag); !errdefs.IsNotFound(err) {
		return built.ID, err
	}
	parent, err := r.image(ctx, layers[:len(layers)-1])
	if err != nil {
		return "", err
	}
	r.background.Go(func() { _, _ = r.PruneImages(ctx, false) })
	return r.addLayer(ctx, parent, layers[len(layers)-1], tag)
}
