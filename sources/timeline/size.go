package timeline

import "fmt"

// An item of three bytes may be decoded into a struct of 500, and one of 16 may become a resource of 5,000.
const (
	// maxItems is more than the 65,536 addresses of the largest virtual network.
	maxItems = 100_000
	maxKeys  = 250_000
	// What providers serve has at least 80 bytes for each object, and so has a recording of it.
	freeObjects, bytesPerObject = 20_000, 32
)

// SizeGuard refuses saved objects whose translation would take hundreds of
// times their size in memory. The zero value has seen none.
type SizeGuard struct{ bytes, objects int }

// Admit counts one more object, in JSON. It does not check that the JSON is valid.
func (g *SizeGuard) Admit(object []byte) error {
	found := countParts(object)
	g.bytes, g.objects = g.bytes+len(object), g.objects+1+found.objects
	switch {
	case found.items > maxItems:
		return fmt.Errorf("the object's lists have more than %d items in all, the limit", maxItems)
	case found.keys > maxKeys:
		return fmt.Errorf("the object has more than %d keys, the limit", maxKeys)
	case g.objects > freeObjects+g.bytes/bytesPerObject:
		return fmt.Errorf("there are too many nearly empty objects, counting those in lists; the limit is %d, and one more for each %d bytes", freeObjects, bytesPerObject)
	}
	return nil
}

// parts counts what is in a value, at any depth. Objects are the items that are an object or null.
type parts struct{ keys, items, objects int }

func countParts(text []byte) (found parts) {
	var inString, escaped bool
	var previous byte
	for _, c := range text {
		switch {
		case escaped:
			escaped = false
		case inString:
			inString, escaped = c != '"', c == '\\'
		case c > ' ':
			// What follows a comma or an opening is an item, unless a colon shows that it was a key.
			if c == ':' {
				found.keys++
				found.items--
			} else if (previous == ',' || previous == '[' || previous == '{') && c != ']' && c != '}' {
				found.items++
				if c == '{' || c == 'n' {
					found.objects++
				}
			}
			inString, previous = c == '"', c
		}
	}
	return found
}
