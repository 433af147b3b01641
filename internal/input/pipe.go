package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
)

const (
	// largestPiped bounds what has to be held in memory to be read twice.
	largestPiped = 1 << 30
	pipeBlock    = 1 << 20
)

// heldPipe lets a pipe be read again. It holds the content compressed, since a
// container may have no folder to write in.
type heldPipe struct {
	from  io.Reader
	limit int64
	// blocks is all that has been taken from the pipe, and end is why no more can be.
	blocks [][]byte
	end    error
	// next is the block after the one that plain holds.
	next  int
	plain []byte
	ready bytes.Reader
}

func (p *heldPipe) Read(into []byte) (n int, err error) {
	for p.ready.Len() == 0 {
		if p.next == len(p.blocks) && p.end == nil {
			p.fill()
		}
		if p.next == len(p.blocks) {
			return 0, p.end
		}
		if p.plain, err = s2.Decode(p.plain, p.blocks[p.next]); err != nil {
			return 0, err
		}
		p.ready.Reset(p.plain)
		p.next++
	}
	return p.ready.Read(into)
}

// fill reads one block on its first call, so that the wrong kind of data is refused at
// once. The second call reads all the rest, so that an endless pipe is refused before it is parsed.
func (p *heldPipe) fill() {
	var plain bytes.Buffer
	var packed []byte
	for size := int64(len(p.blocks)) * pipeBlock; p.end == nil; {
		plain.Reset()
		n, err := io.CopyN(&plain, p.from, pipeBlock)
		if size += n; size > p.limit {
			p.end, p.blocks = tooLarge(p.limit), p.blocks[:p.next]
			if p.limit == largestPiped {
				p.end = fmt.Errorf("%w; save it to a file", p.end)
			}
			return
		}
		packed = s2.Encode(packed[:cap(packed)], plain.Bytes())
		if p.blocks, p.end = append(p.blocks, bytes.Clone(packed)), err; len(p.blocks) == 1 {
			return
		}
	}
}

// Seek goes back to the start, and nowhere else.
func (p *heldPipe) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekStart {
		return 0, errors.ErrUnsupported
	}
	p.next = 0
	p.ready.Reset(nil)
	return 0, nil
}
