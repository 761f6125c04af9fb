package gcp

import (
	"cmp"
	"context"
	"net"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// maxMessageSize exceeds the largest response of the Storage Read API, 128 MB.
const maxMessageSize = 129 << 20

// NewReadConnection returns a connection to ReadEndpoint. It connects, and looks up credentials, on its first call.
func (s Settings) NewReadConnection() (*grpc.ClientConn, error) {
	endpoint, err := url.ParseRequestURI(s.ReadEndpoint)
	if err != nil {
		return nil, err
	}
	transport, defaultPort := credentials.NewTLS(nil), "443"
	if endpoint.Scheme == "http" {
		transport, defaultPort = insecure.NewCredentials(), "80"
	}
	// With passthrough a proxy resolves the host, as it does for HTTP.
	return grpc.NewClient("passthrough:///"+net.JoinHostPort(endpoint.Hostname(), cmp.Or(endpoint.Port(), defaultPort)),
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(rpcCredentials{s.newAuthenticator()}),
		grpc.WithUserAgent(s.UserAgent),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: responseHeaderTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageSize)),
	)
}

type rpcCredentials struct{ authenticator }

func (c rpcCredentials) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	return c.buildHeaders(ctx)
}

// RequireTransportSecurity leaves the decision to the endpoint's scheme, as for HTTP.
func (rpcCredentials) RequireTransportSecurity() bool { return false }
