package manifest

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// encoding is how a file's bytes stand for text. A byte-order mark stays in the
// text, as its first character.
type encoding struct {
	// charset is nil for UTF-8.
	charset textencoding.Encoding
	// carriageReturns is true if lines end in CR alone.
	carriageReturns bool
}

// detectCharset goes by the byte-order mark or, as YAML does, by the zero bytes
// of a first character that is ASCII.
func detectCharset(head string) textencoding.Encoding {
	switch {
	case len(head) < 4:
		return nil
	case head[:2] == "\x00\x00":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case head[2:4] == "\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case head[:2] == "\xfe\xff" || head[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case head[:2] == "\xff\xfe" || head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	default:
		return nil
	}
}

func detectEncoding(data string) encoding {
	return encoding{
		charset:         detectCharset(data),
		carriageReturns: !strings.Contains(data, "\n") && strings.Contains(data, "\r"),
	}
}

// decode returns data as UTF-8, and whether encoding that gives data back.
func (e encoding) decode(data string) (text string, intact bool) {
	text, intact = data, true
	if e.charset != nil {
		// Neither fails: what is invalid is replaced.
		text, _ = e.charset.NewDecoder().String(data)
		if strings.Contains(text, "\ufffd") {
			again, _ := e.charset.NewEncoder().String(text)
			intact = again == data
		}
	}
	if e.carriageReturns {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text, intact
}

func (e encoding) encode(text string) (string, error) {
	if e.carriageReturns {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	if e.charset == nil {
		return text, nil
	}
	return e.charset.NewEncoder().String(text)
}

func (e encoding) errDamaged(name string) error {
	return fmt.Errorf("%s: the file starts as %v but is not valid in that encoding: save it as UTF-8", name, e.charset)
}

// decodingReader converts r to UTF-8 as it is read.
func decodingReader(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 16)
	head, _ := buffered.Peek(4) // An error comes again with the next read.
	if charset := detectCharset(string(head)); charset != nil {
		return charset.NewDecoder().Reader(buffered)
	}
	return buffered
}
