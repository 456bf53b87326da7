package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
)

// ownerLabel marks a container, and the images made from one, as ours. Its value names the controller.
const ownerLabel = "dsh-testkit.owner"

// Bounds on our images. Each prepared host and each optional layer is one, and so is each release's worker on top of them.
const (
	keptImages = 24
	imageLife  = 30 * 24 * time.Hour
	imageInUse = time.Hour
	longestRun = 24 * time.Hour
)

// thisMachine includes the PID namespace, since containers that share an engine may share a host name too.
func thisMachine() string {
	name, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return name + "/" + namespace + "/"
}

func thisOwner() string { return thisMachine() + strconv.Itoa(os.Getpid()) }

// Sweep removes the containers of ours whose controller is dead, and returns how many.
func (r *Runner) Sweep(ctx context.Context) (int, error) {
	ours, err := r.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", ownerLabel))})
	swept := 0
	for _, c := range ours {
		// Someone may have started a container of their own from one of our images, and so have its label.
		if strings.HasPrefix(c.Command, "/"+workerPath) && isAbandoned(c) {
			err = errors.Join(err, r.remove(ctx, c.ID))
			swept++
		}
	}
	return swept, err
}

func isAbandoned(c container.Summary) bool {
	id, isLocal := strings.CutPrefix(c.Labels[ownerLabel], thisMachine())
	pid, err := strconv.Atoi(id)
	if !isLocal || err != nil {
		return time.Since(time.Unix(c.Created, 0)) > longestRun
	}
	owner, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = owner.Release() }()
	return errors.Is(owner.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// Image is one image that we built.
type Image struct {
	Tag     string
	Created time.Time
}

// Images lists them, the newest first.
func (r *Runner) Images(ctx context.Context) ([]Image, error) {
	all, err := r.api.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("label", ownerLabel), filters.Arg("reference", imageRepository))})
	var images []Image
	for _, summary := range all {
		for _, tag := range summary.RepoTags {
			tag = strings.TrimPrefix(tag, "docker.io/library/") // Podman spells names in full
			if key, ours := strings.CutPrefix(tag, imageRepository+":"); ours && len(key) == 32 {
				images = append(images, Image{tag, time.Unix(summary.Created, 0)})
			}
		}
	}
	slices.SortFunc(images, func(a, b Image) int { return b.Created.Compare(a.Created) })
	return images, err
}

// PruneImages removes our old images, or all of them. A removed one is rebuilt from the cache when it is needed.
func (r *Runner) PruneImages(ctx context.Context, all bool) (int, error) {
	images, err := r.Images(ctx)
	removed := 0
	for rank, built := range images {
		if age := time.Since(built.Created); !all && age < imageLife && (rank < keptImages || age < imageInUse) {
			continue
		}
		if _, removeErr := r.api.ImageRemove(ctx, built.Tag, image.RemoveOptions{PruneChildren: true}); removeErr != nil {
			err = errors.Join(err, fmt.Errorf("remove the image %s: %w", built.Tag, removeErr))
		} else {
			removed++
		}
	}
	return removed, err
}
