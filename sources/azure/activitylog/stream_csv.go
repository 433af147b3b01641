package activitylog

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/watcherd/watcherd/util/armid"
)

// maxTitleLines is how many lines with text may come before a table's header.
const maxTitleLines = 30

// header is the row that names a table's columns.
type header struct {
	// offset and line are where it begins.
	offset, line int
	separator    rune
	// keys are the columns as the JSON shapes name them, in lower case.
	keys []string
	// local is set if the time's column names a zone other than UTC.
	local bool
}

func findHeader(head []byte) (header, bool) {
	h, tried := header{line: 1}, 0
	for line := range bytes.Lines(head) {
		if len(trimLeft(line)) > 0 {
			if tried++; tried > maxTitleLines {
				break
			}
			for _, h.separator = range ",;\t|" {
				names, _ := h.reader(bytes.NewReader(line)).Read()
				if h.name(names); h.has("time") && h.has("operationname", "operationnamevalue") {
					return h, true
				}
			}
		}
		h.offset, h.line = h.offset+len(line), h.line+1
	}
	return header{}, false
}

func (h *header) reader(text io.Reader) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.ReuseRecord = h.separator, -1, h.separator != '\t', true
	return r
}

func (h *header) name(names []string) {
	h.keys, h.local = nil, false
	for _, name := range names {
		key, zone := columnKey(name)
		h.keys = append(h.keys, key)
		h.local = h.local || key == "time" && zone != "" && zone != "utc"
	}
	for len(h.keys) > 0 && h.keys[len(h.keys)-1] == "" {
		h.keys = h.keys[:len(h.keys)-1]
	}
}

// columnKey reads a name such as "Event initiated by" or "TimeGenerated [UTC]".
func columnKey(name string) (key, zone string) {
	key = strings.ToLower(strings.Join(strings.Fields(name), ""))
	if i := strings.IndexAny(key, "[("); i >= 0 {
		key, zone = key[:i], strings.Trim(key[i:], "[]()")
	}
	switch key = strings.TrimSuffix(strings.ReplaceAll(key, "_", ""), ".value"); key {
	case "timegenerated", "eventtimestamp", "eventtime", "timestamp":
		key = "time"
	case "eventinitiatedby":
		key = "caller"
	case "eventcategory":
		key = "category"
	case "subscriptionid":
		key = "subscription"
	case "resourcegroupname":
		key = "resourcegroup"
	case "claimsd", "propertiesd", "authorizationd":
		key = strings.TrimSuffix(key, "d")
	}
	return key, zone
}

func (h *header) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(h.keys, key) })
}

func (s *stream) checkHeader(h header) error {
	switch {
	case h.local && s.options.Zone == nil:
		return ErrZone
	case !h.has("status", "activitystatus", "activitystatusvalue", "resulttype"):
		return errors.New("the table has no Status or ActivityStatusValue column")
	case h.has("resource", "resourceid", "resourceuri"):
	case h.has("subscription"):
		s.options.Note(s.options.Name + ": the table has no Resource column, so each change is given its resource group")
	default:
		return errors.New("the table has no Resource or _ResourceId column")
	}
	return nil
}

// maxSeparators bounds a row's cells, at 40 bytes each. Those in quotes count too: a cell of JSON has some hundreds.
const maxSeparators = 250_000

// rowLimit fails once a row has grown past its limits.
type rowLimit struct {
	from             io.Reader
	separator        []byte
	read, separators int
}

func (r *rowLimit) passed() error {
	switch {
	case r.read > maxRecord:
		return errRecordTooLarge
	case r.separators > maxSeparators:
		return fmt.Errorf("the row has more than %d separators, the limit", maxSeparators)
	}
	return nil
}

func (r *rowLimit) Read(p []byte) (int, error) {
	if err := r.passed(); err != nil {
		return 0, err
	}
	n, err := r.from.Read(p)
	r.read, r.separators = r.read+n, r.separators+bytes.Count(p[:n], r.separator)
	return n, err
}

func (s *stream) readCSV(h header) error {
	if err := s.checkHeader(h); err != nil {
		return s.at(h.line, err)
	}
	_, _ = s.from.Discard(h.offset) // The header was found in the buffer.
	limit := &rowLimit{from: s.from, separator: []byte(string(h.separator))}
	rows := h.reader(limit)
	for line := h.line; ; limit.read, limit.separators = 0, 0 {
		cells, err := rows.Read()
		malformed, isMalformed := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case limit.passed() != nil:
			return s.at(line+1, limit.passed())
		case isMalformed:
			line = h.line - 1 + malformed.Line
			s.reject(h.line-1+malformed.StartLine, fmt.Errorf("invalid CSV, to line %d: %w", line, malformed.Err))
			continue
		case err != nil:
			return err
		}
		line, _ = rows.FieldPos(0)
		line += h.line - 1
		if err := s.takeRow(&h, line, cells); err != nil {
			return err
		}
	}
}

func (s *stream) takeRow(h *header, line int, cells []string) error {
	filled := len(cells)
	for filled > 0 && strings.TrimSpace(cells[filled-1]) == "" {
		filled--
	}
	switch {
	case filled == 0:
		return nil
	case len(cells) < len(h.keys) || filled > len(h.keys):
		s.reject(line, fmt.Errorf("the row has %d cells, and the header %d", len(cells), len(h.keys)))
		return nil
	}
	// The header comes first, and again where downloads were joined.
	if key, _ := columnKey(cells[slices.Index(h.keys, "time")]); key == "time" {
		h.name(cells)
		if h.local && s.options.Zone == nil {
			return s.at(line, ErrZone)
		}
		return nil
	}
	e := entry{titled: true}
	var where place
	for i, key := range h.keys {
		if cell := strings.TrimSpace(cells[i]); cell != "" && !where.take(key, cell) {
			var quoted jx.Encoder
			quoted.Str(cell)
			_ = e.readField(jx.DecodeBytes(quoted.Bytes()), []byte(key), 0) // A string is valid JSON.
		}
	}
	e.subject = []byte(where.id())
	return s.take(line, &e)
}

// place is where the portal says that a change was made.
type place struct{ subscription, group, kind, resource string }

func (p *place) take(key, cell string) bool {
	switch key {
	case "subscription":
		p.subscription = cell
	case "resourcegroup":
		p.group = cell
	case "resourcetype":
		p.kind = cell
	case "resource":
		p.resource = cell
	default:
		return false
	}
	return true
}

// id returns the resource's id, or its group's or subscription's if the row names no resource.
func (p *place) id() string {
	switch {
	case strings.HasPrefix(p.resource, "/") || p.subscription == "":
		return p.resource
	case p.group == "":
		return cmp.Or(p.resource, armid.Join(p.subscription, "", ""))
	case p.resource == "":
		return armid.Join(p.subscription, p.group, "")
	case strings.Count(p.kind, "/") == 1 && !strings.Contains(p.resource, "/"):
		return armid.Join(p.subscription, p.group, p.kind+"/"+p.resource)
	}
	return p.resource
}
