package docker

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/archive"
)

// addLayer makes the image that is parent with one more layer, and returns its id.
func (r *Runner) addLayer(ctx context.Context, parent string, layer runner.Layer, tag string) (string, error) {
	info, err := r.api.Info(ctx)
	if err != nil {
		return "", err
	}
	add := r.commitLayer
	if info.Driver == "overlay2" {
		add = r.loadLayer
	}
	if err := add(ctx, parent, layer, tag); err != nil {
		return "", fmt.Errorf("store an image layer: %w", err)
	}
	built, err := r.api.ImageInspect(ctx, tag)
	return built.ID, err
}

// commitLayer works on every engine, and writes each file twice. The container is never started: the archive API is not safe on a live one.
func (r *Runner) commitLayer(ctx context.Context, parent string, layer runner.Layer, tag string) error {
	content, err := layer.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	created, err := r.create(ctx, &container.Config{Image: parent, Entrypoint: []string{"/" + workerPath}, NetworkDisabled: true}, nil)
	if err != nil {
		return err
	}
	id := created.ID
	defer func() { _ = r.remove(context.WithoutCancel(ctx), id) }() // a later sweep gets it otherwise
	if err := r.api.CopyToContainer(ctx, id, "/", content, container.CopyToContainerOptions{}); err != nil {
		return err
	}
	_, err = r.api.ContainerCommit(ctx, id, container.CommitOptions{Reference: tag})
	return err
}

// loadLayer is several times as fast. It sends an archive without the parent's layers, which only Docker's classic store accepts.
func (r *Runner) loadLayer(ctx context.Context, parentID string, layer runner.Layer, tag string) error {
	parent, err := r.api.ImageInspect(ctx, parentID)
	if err != nil {
		return err
	}
	size, err := copyLayer(io.Discard, layer)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(writeImage(writer, parent, layer, size, tag)) }()
	loading, err := r.api.ImageLoad(ctx, reader)
	if err != nil {
		return err
	}
	return awaitProgress(loading.Body)
}

func copyLayer(to io.Writer, layer runner.Layer) (int64, error) {
	content, err := layer.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return io.Copy(to, content)
}

// writeImage writes the format of `docker save`.
func writeImage(to io.Writer, parent image.InspectResponse, layer runner.Layer, size int64, tag string) error {
	const layerFile, configFile = "layer.tar", "config.json"
	out, digest := archive.NewWriter(to), sha256.New()
	if err := out.WriteHeader(&tar.Header{Name: layerFile, Mode: 0o644, Size: size}); err != nil {
		return err
	}
	if _, err := copyLayer(io.MultiWriter(out, digest), layer); err != nil {
		return err
	}
	settings := map[string]any{"Labels": map[string]string{ownerLabel: thisOwner()}}
	if parent.Config != nil {
		settings["Env"] = parent.Config.Env
	}
	andThen := func(top string) []string { return append(slices.Clip(parent.RootFS.Layers), top) }
	config, configErr := json.Marshal(map[string]any{
		"architecture": parent.Architecture, "variant": parent.Variant, "os": parent.Os, "created": time.Now(), "config": settings,
		"rootfs": map[string]any{"type": "layers", "diff_ids": andThen(fmt.Sprintf("sha256:%x", digest.Sum(nil)))},
	})
	manifest, manifestErr := json.Marshal([]map[string]any{{"Config": configFile, "RepoTags": []string{tag}, "Layers": andThen(layerFile)}})
	return errors.Join(configErr, manifestErr, out.AddBytes(configFile, config), out.AddBytes("manifest.json", manifest), out.Close())
}
