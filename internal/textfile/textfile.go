// Package textfile reads text files as people save them: gzipped or not, in
// UTF-8 or UTF-16, with a byte order mark or without.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Name returns what messages call the file at path.
func Name(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

// Open returns the text of the file at path as [Decode] does. The path "-"
// means stdin. An error starts with the file's name.
func Open(path string, stdin io.Reader) (io.ReadCloser, error) {
	raw := io.NopCloser(stdin)
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, named(path, err)
		}
		raw = f
	}
	text, err := Decode(raw)
	if err != nil {
		raw.Close()
		return nil, named(path, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{text, raw}, nil
}

// Read returns the whole text of the file at path, and refuses one whose text
// is longer than limit bytes.
func Read(path string, stdin io.Reader, limit int64) ([]byte, error) {
	r, err := Open(path, stdin)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, named(path, err)
	}
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %d MB", Name(path), limit>>20)
	}
	return text, nil
}

func named(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", Name(path), err)
}

// Decode returns the text in r, unpacked if it is gzip, converted to UTF-8 if
// it is UTF-16, and without a byte order mark. Line ends are left as they are.
func Decode(r io.Reader) (io.Reader, error) {
	in, head, err := peek(r)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte{0x1f, 0x8b}) {
		unpacked, err := gzip.NewReader(in)
		if err == nil {
			in, head, err = peek(unpacked)
		}
		if err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
	}
	const utf8Mark = "\xef\xbb\xbf"
	// Every format that we read starts with ASCII, so UTF-16 without a mark
	// shows itself by a zero in every other byte.
	switch h := string(head); {
	case len(h) >= 3 && h[:3] == utf8Mark:
		_, err := in.Discard(len(utf8Mark))
		return in, err
	case len(h) >= 2 && h[:2] == "\xff\xfe", len(h) == 4 && h[0] != 0 && h[1] == 0 && h[2] != 0 && h[3] == 0:
		return fromUTF16(in, binary.LittleEndian), nil
	case len(h) >= 2 && h[:2] == "\xfe\xff", len(h) == 4 && h[0] == 0 && h[1] != 0 && h[2] == 0 && h[3] != 0:
		return fromUTF16(in, binary.BigEndian), nil
	}
	return in, nil
}

func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	in := bufio.NewReaderSize(r, 64<<10)
	head, err := in.Peek(4)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return in, head, err
}
