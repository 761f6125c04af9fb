package gcp

import (
	"errors"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
)

// IsTransientError reports whether a request that received no response may succeed later:
// the connection failed or timed out, or the token server was unavailable.
func IsTransientError(err error) bool {
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	_, isNetworkError := errors.AsType[*net.OpError](err)
	temporary, ok := errors.AsType[temporaryError](err)
	return isNetworkError || ok && temporary.Temporary() ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isConnectionError(err)
}

type temporaryError interface {
	error
	Temporary() bool
}

// isConnectionError matches the errors for which net/http exports no type.
func isConnectionError(err error) bool {
	return slices.ContainsFunc([]string{"http2: ", "stream error", "server closed idle connection"}, func(text string) bool {
		return strings.Contains(err.Error(), text)
	})
}
