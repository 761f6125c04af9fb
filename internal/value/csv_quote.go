package value

import "bytes"

// AppendCSVQuoted appends text as a quoted RFC 4180 field.
func AppendCSVQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for part := range bytes.SplitAfterSeq(text, []byte{'"'}) {
		out = append(out, part...)
		if bytes.HasSuffix(part, []byte{'"'}) {
			out = append(out, '"')
		}
	}
	return append(out, '"')
}
