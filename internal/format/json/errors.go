package json

import (
	"errors"
	"fmt"
)

// MaxDepth is how deep arrays and objects may nest. It is BigQuery's limit for JSON.
const MaxDepth = 500

// failed is the index that scanning functions return after calling failAt.
const failed = -1

// The causes of bad records. None of them quotes the input.
var (
	errValue        = errors.New("invalid JSON: expected a value (JSON has no single quotes, comments, code fences or trailing commas)")
	errKey          = errors.New("invalid JSON: expected a key in double quotes (JSON has no single quotes, comments or trailing commas)")
	errColon        = errors.New("invalid JSON: a key has no colon after it")
	errAfterMember  = errors.New("invalid JSON: a comma or a closing brace is missing")
	errAfterElement = errors.New("invalid JSON: a comma or a closing bracket is missing")
	errNumber       = errors.New("invalid JSON: a number is malformed")
	errEscape       = errors.New("invalid JSON: a string has an invalid escape, or half of a surrogate pair")
	errControl      = errors.New("invalid JSON: a string is not closed, or contains a raw control character")
	errUnclosed     = errors.New("invalid JSON: the record that starts here is never closed; the file or the line may be truncated")
	errTruncated    = errors.New("invalid JSON: the file ends inside an array or object, so it may be truncated")
	errTooDeep      = fmt.Errorf("arrays and objects nest more than %d deep, which BigQuery cannot load", MaxDepth)
	errNotObject    = errors.New("the record is not a JSON object: wrap it in one, or set record_path to where the objects are")
)

// failAt records cause as the error at index i.
func (s *Scanner) failAt(i int, cause error) int {
	s.errorIndex, s.cause = i, cause
	return failed
}
