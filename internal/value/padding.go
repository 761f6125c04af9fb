package value

// TrimZeroPadding removes the zeros that precede another digit at the start of text.
func TrimZeroPadding(text []byte) []byte {
	for len(text) > 1 && text[0] == '0' && text[1]-'0' <= 9 {
		text = text[1:]
	}
	return text
}
