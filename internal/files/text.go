package files

import "bytes"

const byteOrderMark = "\ufeff"

// Plain returns text without the byte order mark and line endings of Windows.
func Plain(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(byteOrderMark)), []byte("\r\n"), []byte("\n"))
}

// InStyleOf gives plain text the byte order mark and line endings that model has.
func InStyleOf(model, text []byte) []byte {
	text = WithLineEndingsOf(model, text)
	if bytes.HasPrefix(model, []byte(byteOrderMark)) {
		text = append([]byte(byteOrderMark), text...)
	}
	return text
}

// WithLineEndingsOf gives plain text the line endings that model has.
func WithLineEndingsOf(model, text []byte) []byte {
	if bytes.Contains(model, []byte("\r\n")) {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}
