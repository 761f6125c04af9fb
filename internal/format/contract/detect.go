package contract

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
)

// maxForeignKeys is the number of keys other than keywords after which an object without any evidence is data.
const maxForeignKeys = 2

// Members are the top-level members of a JSON object.
type Members map[string]jsontext.Value

// Text returns the content of a member that is a string, and "" otherwise.
func (m Members) Text(key string) string {
	if m[key].Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, m[key])
	return string(text)
}

// Signature distinguishes the contracts of a format that is written in JSON from JSON data.
type Signature struct {
	// IsKeyword reports whether the format defines a top-level key with a value of this kind.
	IsKeyword func(key string, kind jsontext.Kind) bool
	// Rate returns BySignature or Ambiguous for evidence of a contract, ByContent if later members may add that, and else NoMatch.
	Rate func(members Members, hasForeignKeys bool) format.Confidence
}

// Detect rates a file that starts with head. Every sample passes through it, so it stops at the first signs of data.
func (s Signature) Detect(name string, head []byte) format.Confidence {
	if jsontext.Value(head).Kind() != '{' {
		return format.NoMatch
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(head), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	members, foreignCount := Members{}, 0
	_, err := decoder.ReadToken()
	for hasEvidence := false; err == nil && decoder.PeekKind() != '}'; {
		var token jsontext.Token
		token, err = decoder.ReadToken()
		if err != nil {
			break
		}
		key := token.String()
		kind := decoder.PeekKind()
		if kind != 0 && !s.IsKeyword(key, kind) {
			foreignCount++
			if !hasEvidence && (foreignCount > maxForeignKeys || kind == '{' || kind == '[') {
				hasEvidence = s.Rate(members, true) != format.NoMatch
				if !hasEvidence {
					return format.NoMatch
				}
			}
		}
		members[key], err = decoder.ReadValue()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && len(head) < MaxFileSize {
		return format.Incomplete
	}
	if err == nil && !bytes.Equal(bytes.TrimSpace(head[decoder.InputOffset():]), []byte("}")) {
		// A file of several values is data, whatever they look like.
		return format.NoMatch
	}
	// After a syntax error the members so far decide, because the reader of data tolerates some, such as NaN.
	switch confidence := s.Rate(members, foreignCount > 0); {
	case confidence < format.BySignature:
		return format.NoMatch
	case format.HasExtension(name, ".jsonl", ".ndjson", ".ldjson"):
		return format.Ambiguous
	default:
		return confidence
	}
}
