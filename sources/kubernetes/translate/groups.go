package translate

import "slices"

// row is an item's place in its table.
type row uint32

// table numbers its items, and uses the numbers again.
type table[T any] struct {
	rows []*T
	free []row
}

func (t *table[T]) add(item *T) row {
	if len(t.free) == 0 {
		t.rows = append(t.rows, item)
		return row(len(t.rows) - 1)
	}
	r := t.free[len(t.free)-1]
	t.free, t.rows[r] = t.free[:len(t.free)-1], item
	return r
}

func (t *table[T]) remove(r row) { t.rows[r], t.free = nil, append(t.free, r) }

// groups holds each topic's rows, sorted. The largest cluster has over a million
// such memberships: as maps of pointers they would be a third of the heap.
type groups struct {
	// Most topics have one row, which takes half the room without a slice.
	one  map[key]row
	many map[key][]row
}

func newGroups() groups { return groups{one: map[key]row{}, many: map[key][]row{}} }

func (g groups) rows(k key) []row {
	if r, ok := g.one[k]; ok {
		return []row{r}
	}
	return g.many[k]
}

func (g groups) join(k key, r row) {
	rows := g.rows(k)
	if i, found := slices.BinarySearch(rows, r); !found {
		g.put(k, slices.Insert(rows, i, r))
	}
}

func (g groups) leave(k key, r row) {
	rows := g.rows(k)
	if i, found := slices.BinarySearch(rows, r); found {
		g.put(k, slices.Delete(rows, i, i+1))
	}
}

func (g groups) put(k key, rows []row) {
	delete(g.one, k)
	if len(rows) > 1 {
		g.many[k] = rows
		return
	}
	delete(g.many, k)
	if len(rows) == 1 {
		g.one[k] = rows[0]
	}
}
