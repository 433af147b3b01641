package input

import "bytes"

// podLogs finds the containers' logs that `kubectl cluster-info dump` prints between its lists.
type podLogs struct {
	// end is the mark that closes the present log, and began is that log's first line.
	end   []byte
	began int
	// tail is the end of a long line's last piece, since the mark may lie across two.
	tail []byte
}

// take reports whether a line, or a piece of a long one, belongs to a log.
func (p *podLogs) take(text []byte, number int, startsLine bool) bool {
	if p.end == nil {
		name, found := bytes.CutPrefix(text, []byte("==== START logs for "))
		if !found || !startsLine {
			return false
		}
		p.end, p.began = append([]byte("==== END logs for "), bytes.TrimSpace(name)...), number
		return true
	}
	if startsLine {
		p.tail = p.tail[:0]
	}
	// If the log does not end in a newline, the mark follows on the same line.
	p.tail = append(p.tail, text...)
	if bytes.HasSuffix(bytes.TrimSpace(p.tail), p.end) {
		p.end = nil
	}
	p.tail = p.tail[max(len(p.tail)-len(p.end), 0):]
	return true
}
