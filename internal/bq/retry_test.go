package bq

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/googleapi"
)

func newAPIError(status int, reason string) error {
	return &googleapi.Error{Code: status, Message: "injected", Errors: []googleapi.ErrorItem{{Reason: reason}}}
}

func TestRetry_RetryableErrors(t *testing.T) {
	for firstErr, expectRetry := range map[error]bool{
		newAPIError(403, "rateLimitExceeded"):      true,
		newAPIError(429, ""):                       true,
		newAPIError(502, ""):                       true,
		newAPIError(400, "backendError"):           true,
		io.ErrUnexpectedEOF:                        true,
		errors.New("http2: server sent GOAWAY"):    true,
		newAPIError(403, "quotaExceeded"):          false,
		newAPIError(403, "accessDenied"):           false,
		newAPIError(400, "jobRateLimitExceeded"):   false,
		newAPIError(412, "conditionNotMet"):        false,
		errors.New("x509: certificate is expired"): false,
	} {
		synctest.Test(t, func(t *testing.T) {
			results := []error{firstErr, nil}
			_, err := retryRequest(t.Context(), func() (_ struct{}, err error) {
				err, results = results[0], results[1:]
				return struct{}{}, err
			})
			if (err == nil) != expectRetry {
				t.Errorf("after %v: got %v", firstErr, err)
			}
		})
	}
}

func TestRetry_TimeLimits(t *testing.T) {
	for name, test := range map[string]struct {
		err               error
		timeout, expected time.Duration
	}{
		"deadline":         {newAPIError(503, ""), time.Hour, time.Hour},
		"no deadline":      {newAPIError(503, ""), 0, maxRetryDuration},
		"unreachable host": {&net.OpError{Op: "dial", Err: errors.New("injected")}, time.Hour, dialRetryTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, start := t.Context(), time.Now()
			if test.timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, test.timeout)
				defer cancel()
			}
			_, err := retryRequest(ctx, func() (struct{}, error) { return struct{}{}, test.err })
			elapsed := time.Since(start)
			if elapsed < test.expected || elapsed > test.expected+2*maxBackoff || !strings.Contains(err.Error(), "injected") {
				t.Errorf("%s: after %s: %v", name, elapsed, err)
			}
		})
	}
}

func TestPollUntil_HasNoTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		isDone := func(elapsed time.Duration) bool { return elapsed > time.Hour }
		if elapsed, err := pollUntil(t.Context(), isDone, func() (time.Duration, error) { return time.Since(start), nil }); err != nil {
			t.Errorf("after %s: %v", elapsed, err)
		}
	})
}
