package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
)

const (
	pullAttempts = 3
	pullRetryGap = 3 * time.Second
)

// pull fetches an image with the login that `docker pull` would use.
func (r *Runner) pull(ctx context.Context, name string) error {
	parsed, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return err
	}
	login, loginErr := r.login(reference.Domain(parsed)) // a public image needs none
	for attempt := 1; ; attempt++ {
		progress, err := r.api.ImagePull(ctx, name, image.PullOptions{RegistryAuth: login})
		if err == nil {
			err = awaitProgress(progress)
		}
		if err == nil {
			return nil
		}
		refused := errdefs.IsNotFound(err) || errdefs.IsUnauthorized(err) || errdefs.IsPermissionDenied(err) || errdefs.IsInvalidArgument(err)
		if refused || attempt == pullAttempts {
			if loginErr != nil {
				return fmt.Errorf("%w; Docker's login was not used: %w", err, loginErr)
			}
			return err
		}
		select {
		case <-time.After(time.Duration(attempt) * pullRetryGap):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// login returns the credentials for an image registry, from Docker's config or its helpers, as the engine takes them.
func (r *Runner) login(host string) (string, error) {
	file, err := config.Load(r.configDir())
	if err != nil {
		return "", err
	}
	found, err := file.GetAuthConfig(host)
	if err != nil {
		return "", err
	}
	return registry.EncodeAuthConfig(registry.AuthConfig{
		Username: found.Username, Password: found.Password, ServerAddress: found.ServerAddress,
		IdentityToken: found.IdentityToken, RegistryToken: found.RegistryToken,
	})
}
