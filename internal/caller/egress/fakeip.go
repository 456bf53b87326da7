package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// fakeIPs is the range from which a proxy in fake-IP mode, such as Clash or sing-box, answers every name.
// It looks the name up itself once a connection arrives, so the real address is never seen here.
var fakeIPs = netip.MustParsePrefix("198.18.0.0/15")

// knownPublicName tells such a proxy from a network that really uses the range. It is only resolved.
const knownPublicName = "example.com"

const handshakeLimit = 15 * time.Second

func isFake(address netip.Addr) bool { return fakeIPs.Contains(address.Unmap()) }

// vetFake judges a name by its server's certificate, since its address says nothing. A name that merely points at
// the caller's machine or router finds none there. Only the web's ports are open, in case the name moves afterwards.
func (g Guard) vetFake(ctx context.Context, host, port string, proxy *url.URL, address netip.Addr) error {
	if innerName.MatchString(host) {
		return ErrPrivate
	}
	if known, _ := g.Resolve(ctx, knownPublicName); !slices.ContainsFunc(known, isFake) {
		return ErrPrivate
	}
	if port != "80" && port != "443" {
		return fmt.Errorf("%w for all that a fake-IP proxy shows, so only ports 80 and 443 are open", ErrPrivate)
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	conn, err := g.open(ctx, net.JoinHostPort(host, "443"), proxy, []string{net.JoinHostPort(address.Unmap().String(), "443")})
	if err != nil {
		return err
	}
	defer conn.Close()
	err = tls.Client(conn, &tls.Config{ServerName: host, RootCAs: g.Roots}).HandshakeContext(ctx)
	if _, invalid := errors.AsType[*tls.CertificateVerificationError](err); invalid {
		return fmt.Errorf("%w for all that a fake-IP proxy shows, and its server has no valid certificate", ErrPrivate)
	}
	return err
}
