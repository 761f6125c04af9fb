package sandbox

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

const preconditionFailed = "Precondition check failed."

// apiError is an ErrorProto, with the HTTP status to use when it is a response.
type apiError struct {
	status   int
	details  []*apiError // additional errors of a job
	Reason   string      `json:"reason"`
	Location string      `json:"location,omitzero"`
	Message  string      `json:"message"`
}

func (e *apiError) Error() string { return e.Message }

func newAPIError(status int, reason, format string, args ...any) *apiError {
	return &apiError{status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func newInvalidError(format string, args ...any) error {
	return newAPIError(http.StatusBadRequest, "invalid", format, args...)
}

func newInvalidQueryError(format string, args ...any) error {
	e := newAPIError(http.StatusBadRequest, "invalidQuery", format, args...)
	e.Location = "query"
	return e
}

func newNotFoundError(format string, args ...any) error {
	return newAPIError(http.StatusNotFound, "notFound", "Not found: "+format, args...)
}

func newDuplicateError(format string, args ...any) error {
	return newAPIError(http.StatusConflict, "duplicate", "Already Exists: "+format, args...)
}

func newAccessDeniedError(format string, args ...any) error {
	return newAPIError(http.StatusForbidden, "accessDenied", "Access Denied: "+format, args...)
}

// newUnsupportedError reports a BigQuery feature that the sandbox does not implement.
func newUnsupportedError(format string, args ...any) error {
	return newAPIError(http.StatusNotImplemented, "notImplemented", "The sandbox does not support "+format, args...)
}

func formatRateLimitMessage(kind string) string {
	return "Exceeded rate limits: too many " + kind + " update operations for this table. " +
		"For more information, see https://cloud.google.com/bigquery/docs/troubleshoot-quotas"
}

func hasReason(err error, reason string) bool { return err != nil && asAPIError(err).Reason == reason }

// asAPIError gives any other error, such as a missing ZetaSQL, a status that
// clients do not retry.
func asAPIError(err error) *apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	if _, ok := errors.AsType[*zetasql.Error](err); ok {
		return asAPIError(newInvalidQueryError("%v", err))
	}
	return newAPIError(http.StatusNotImplemented, "notImplemented", "The sandbox failed: %v", err)
}

type errorResponse struct {
	Error struct {
		Code    int         `json:"code"`
		Message string      `json:"message"`
		Errors  []*apiError `json:"errors"`
	} `json:"error"`
}

func (e *apiError) buildResponse() *errorResponse {
	var r errorResponse
	r.Error.Code, r.Error.Message, r.Error.Errors = e.status, e.Message, []*apiError{e}
	return &r
}
