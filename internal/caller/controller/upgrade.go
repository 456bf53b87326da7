package controller

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// resolveUpgrade makes the earlier host exact, and checks that it comes before each host of the plugin's.
func (c *Controller) resolveUpgrade(p *Plugin) (err error) {
	const flag = "--upgrade-host-from: "
	if p.UpgradeFrom == "" {
		return nil
	}
	if p.UpgradeFrom, err = c.baseFor(p.nodes[0]).exactHost(p.UpgradeFrom); err != nil {
		return inputOf(flag, err)
	}
	for _, host := range p.hosts {
		from, to := p.UpgradeFrom.Version(), HostName(host.Version).Version()
		if string(p.UpgradeFrom) == host.Version || from != nil && to != nil && from.GreaterThan(to) {
			return Invalid(fmt.Errorf("%s%s is not older than the host under test, %s; name a newer one with --dsh", flag, p.UpgradeFrom, host.Version))
		}
	}
	return nil
}

// addUpgradeControl adds the earlier host, and a control that goes through the same upgrade.
func (b *base) addUpgradeControl(s *setup, on target) (err error) {
	if s.earlierHost, err = b.host(on.upgradeFrom); err != nil {
		return err
	}
	if s.control, err = b.control(on, *s); err == nil {
		return nil
	}
	// Where one of the two fails alone, that is the cause to name.
	for _, name := range []HostName{on.upgradeFrom, on.host} {
		if _, alone := b.prepareSetup(target{host: name, profile: on.profile}, s.layers); alone != nil {
			return alone
		}
	}
	return err
}

// asEarlierLayer moves a prepared host aside as it is read, so that an image can hold two.
func (c *Controller) asEarlierLayer(host prepared) runner.Layer {
	layer := c.asLayer(host)
	return runner.Layer{Digest: strings.TrimPrefix(report.Digest([]byte(wire.EarlierToolkit+layer.Digest)), "sha256:"), Open: func() (io.ReadCloser, error) {
		original, err := layer.Open()
		if err != nil {
			return nil, err
		}
		moved, pipe := io.Pipe()
		go func() {
			defer original.Close()
			_ = pipe.CloseWithError(moveToolkit(original, pipe))
		}()
		return moved, nil
	}}
}

func moveToolkit(in io.Reader, to io.Writer) error {
	out := archive.NewWriter(to)
	err := archive.Each(in, func(header *tar.Header, content io.Reader) error {
		header.Name = strings.Replace(header.Name, wire.ToolkitDir, path.Join(wire.ToolkitDir, wire.EarlierToolkit), 1)
		header.Format, header.PAXRecords = tar.FormatUnknown, nil // the name may no longer fit the format that it had
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.Copy(out, content)
		return err
	})
	return errors.Join(err, out.Close())
}
