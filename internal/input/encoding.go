package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

const (
	// Logs shrink some 30 times, and deflate can reach 1,000.
	maxExpansion = 500
	// freeExpansion is how much may be unpacked before the ratio counts.
	freeExpansion = 16 << 20
	// sniffed is how much of a file tells what it is.
	sniffed = 512

	gzipMagic = "\x1f\x8b"
	bom       = "\ufeff"
)

// decode unpacks raw, and turns UTF-16 and UTF-32 into UTF-8.
func decode(raw io.Reader, limit int64) (io.Reader, error) {
	packed := &counter{from: raw, limit: limit}
	content := bufio.NewReader(packed)
	head, err := content.Peek(sniffed)
	if bytes.HasPrefix(head, []byte(gzipMagic)) {
		unpacked, failure := gzip.NewReader(content)
		if failure != nil {
			return nil, damagedGzip(failure)
		}
		content = bufio.NewReader(&counter{from: unpacked, limit: limit, packed: packed})
		head, err = content.Peek(sniffed)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if format := archiveFormat(head); format != "" {
		return nil, fmt.Errorf("it is %s, not text; unpack or export it first", format)
	}
	if wide := wideEncoding(head); wide != nil {
		return wide.NewDecoder().Reader(content), nil
	}
	if firstLine, _, _ := bytes.Cut(head, []byte("\n")); bytes.IndexByte(firstLine, 0) >= 0 {
		return nil, errors.New("it is not text: its first line has a NUL byte")
	}
	return content, nil
}

func archiveFormat(head []byte) string {
	for _, format := range []struct {
		offset      int
		magic, name string
	}{
		{0, "PK\x03\x04", "a zip archive or an Excel workbook"},
		{0, "\xd0\xcf\x11\xe0", "an Excel workbook"},
		{0, "\x28\xb5\x2f\xfd", "compressed with zstd"},
		{0, "\xfd7zXZ\x00", "compressed with xz"},
		{4, "1AY&SY", "compressed with bzip2"},
		{0, gzipMagic, "gzipped twice"},
		{0, "Obj\x01", "an Avro file"},
		{257, "ustar\x00", "a tar archive"},
		{257, "ustar  \x00", "a tar archive"},
	} {
		if bytes.HasPrefix(head[min(format.offset, len(head)):], []byte(format.magic)) {
			return format.name
		}
	}
	return ""
}

// wideEncoding returns nil for UTF-8. With no byte-order mark, UTF-16 shows
// in the zero byte of each ASCII character.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/4 && zeros[1-side] <= len(head)/16 }
	switch begins := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }; {
	case begins("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case begins("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case begins("\xff\xfe"), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case begins("\xfe\xff"), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// counter holds a stream to its limit. One that unpacks another is held to maxExpansion too.
type counter struct {
	from        io.Reader
	read, limit int64
	packed      *counter
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	switch c.read += int64(n); {
	case c.limit > 0 && c.read > c.limit:
		return 0, tooLarge(c.limit)
	case c.packed == nil:
		return n, withoutPath(err)
	case c.read > freeExpansion && c.read > maxExpansion*c.packed.read:
		return 0, fmt.Errorf("it unpacks to over %d times its size, the limit; if that is right, unpack it first", maxExpansion)
	case err != nil && !errors.Is(err, io.EOF):
		return n, damagedGzip(err)
	}
	return n, err
}

// damagedGzip does not wrap its cause, which a caller would take for the end of the file.
func damagedGzip(cause error) error {
	return errors.New("the gzip data is damaged or cut short: " + cause.Error())
}

var errNotUTF8 = errors.New("the text is not UTF-8; save it as UTF-8")

// plainText turns CRLF and CR into LF. It reads a byte that is not UTF-8 as
// Windows-1252, which is what Excel and Windows PowerShell mostly write.
type plainText struct {
	transform.NopResetter
	// guessed is told the line of the first such byte. If it is nil, the byte is an error.
	guessed func(line int)
	told    bool
	lines   int
}

func (t *plainText) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && bytes.IndexByte(src, '\r') < 0 && utf8.Valid(src) {
		t.lines += bytes.Count(src, []byte("\n"))
		return copy(dst, src), len(src), nil
	}
	for read < len(src) {
		rest := src[read:]
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if !atEOF && (!utf8.FullRune(rest) || string(rest) == "\r") {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(rest)
		switch {
		case r == '\r' && len(rest) > 1 && rest[1] == '\n':
			r, size = '\n', 2
		case r == '\r':
			r = '\n'
		case r != utf8.RuneError || size > 1:
		case t.guessed == nil:
			return written, read, errNotUTF8
		default:
			r = charmap.Windows1252.DecodeByte(rest[0])
			if !t.told {
				t.told = true
				t.guessed(t.lines + 1)
			}
		}
		if r == '\n' {
			t.lines++
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}
