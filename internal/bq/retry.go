package bq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
)

const (
	initialBackoff = 100 * time.Millisecond
	// maxBackoff is the window of BigQuery's rate limit on table updates.
	maxBackoff      = 10 * time.Second
	maxPollInterval = 2 * time.Second
	// maxRetryDuration limits retries if the context has no deadline.
	maxRetryDuration = 5 * time.Minute
	// dialRetryTimeout is short because an unreachable host usually means a wrong endpoint.
	dialRetryTimeout = 20 * time.Second
)

// retryRequest repeats a request after transient errors. A write may have taken effect although its response
// was lost, so the caller must handle ErrConflict, ErrNotFound or ErrPrecondition from the repetition.
func retryRequest[T any](ctx context.Context, request func() (T, error)) (T, error) {
	return retryIf(ctx, isRetryable, request)
}

// retryIf repeats attempt while shouldRetry accepts its error. After a timeout, its error includes the last retried one.
func retryIf[T any](ctx context.Context, shouldRetry func(error) bool, attempt func() (T, error)) (T, error) {
	start := time.Now()
	_, hasDeadline := ctx.Deadline()
	var lastRetriedErr error
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		err = convertAPIError(err)
		if err == nil || ctx.Err() != nil || !shouldRetry(err) {
			return result, backoff.Permanent(err)
		}
		if elapsed := time.Since(start); elapsed > maxRetryDuration && !hasDeadline || elapsed > dialRetryTimeout && isDialError(err) {
			return result, backoff.Permanent(fmt.Errorf("retries stopped after %s: %w", elapsed.Round(time.Second), err))
		}
		lastRetriedErr = err
		return result, err
	}, newBackoffOptions(maxBackoff)...)

	switch cause := context.Cause(ctx); {
	case err == nil || cause == nil:
	case lastRetriedErr != nil:
		err = fmt.Errorf("%w while retrying after: %s", cause, lastRetriedErr.Error())
	case errors.Is(err, ctx.Err()) && !errors.Is(err, cause):
		err = cause
	}
	return result, err
}

var errNotDone = errors.New("the job is not done")

// pollUntil repeats request until isDone accepts its response, request fails or ctx ends.
func pollUntil[T any](ctx context.Context, isDone func(T) bool, request func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		response, err := request()
		if err == nil && !isDone(response) {
			return response, errNotDone
		}
		return response, backoff.Permanent(err)
	}, newBackoffOptions(maxPollInterval)...)
}

// newBackoffOptions configures exponential backoff up to maxInterval, without a limit on the total time.
func newBackoffOptions(maxInterval time.Duration) []backoff.RetryOption {
	policy := &backoff.ExponentialBackOff{InitialInterval: initialBackoff, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: maxInterval}
	return []backoff.RetryOption{backoff.WithBackOff(policy), backoff.WithMaxElapsedTime(0)}
}

// isRetryable reports whether the same request may succeed later.
func isRetryable(err error) bool {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok {
		return gcp.IsTransientError(err)
	}
	switch apiErr.Status {
	case http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return apiErr.Job == nil && isRetryableReason(apiErr.Reason)
}

func isRetryableReason(reason string) bool {
	return reason == "rateLimitExceeded" || reason == "backendError" || reason == "internalError"
}

// isRetryableJobError reports whether a job failed with a transient error and had no effect, so that a new job may succeed.
func isRetryableJobError(err error) bool {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	switch apiErr.Reason {
	case "jobRateLimitExceeded", "jobBackendError", "jobInternalError":
		return true
	}
	return apiErr.Job != nil && isRetryableReason(apiErr.Reason)
}

func isDialError(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && (opErr.Op == "dial" || opErr.Op == "proxyconnect")
}
