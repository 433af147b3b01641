package translate

import (
	"hash/maphash"
	"reflect"
)

// mostShared bounds the values of each sort that are remembered for sharing.
const mostShared = 1000

// fingerprint stands in for a value that would be costly to keep only to compare it. Functions do not count.
func fingerprint(seed maphash.Seed, v reflect.Value) (sum uint64) {
	mix := func(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }
	switch kind := v.Kind(); {
	case kind == reflect.Func || v.IsZero():
		return 0
	case kind == reflect.String:
		return maphash.String(seed, v.String())
	case kind == reflect.Pointer || kind == reflect.Interface:
		return mix(1, fingerprint(seed, v.Elem()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			sum = mix(sum, fingerprint(seed, v.Field(i)))
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			sum = mix(sum, fingerprint(seed, v.Index(i)))
		}
	case v.CanInterface() && v.Type() == reflect.TypeFor[map[string]string]():
		return fingerprintOfTags(seed, v.Interface().(map[string]string))
	case kind == reflect.Map:
		for key, value := range v.Seq2() {
			sum += mix(fingerprint(seed, key), fingerprint(seed, value))
		}
	case v.CanInt():
		return uint64(v.Int()) //nolint:gosec // Only the bits matter.
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return maphash.Comparable(seed, v.Float())
	default:
		return 1 // It is a boolean, and true.
	}
	return sum
}

// fingerprintOfTags spares the commonest map the copies that reflection makes.
func fingerprintOfTags(seed maphash.Seed, m map[string]string) (sum uint64) {
	for key, value := range m {
		sum += maphash.Comparable(seed, [2]string{key, value})
	}
	return sum
}

// compact points an object that has just been stored at the copies that are already held.
func (t *Translator) compact(n *node) {
	b := &n.body
	n.ID.key, b.Tags = n.key, t.shared(b.Tags)
	b.traits = share(t.traits, *b.traits, b.traits)
	b.SystemData.LastModifiedBy = t.sharedText(b.SystemData.LastModifiedBy)
}

// share returns the first value that came with a key.
func share[K comparable, V any](held map[K]V, key K, value V) V {
	if first, ok := held[key]; ok {
		return first
	}
	if len(held) == mostShared {
		clear(held)
	}
	held[key] = value
	return value
}

func (t *Translator) sharedText(text string) string { return share(t.texts, text, text) }

// shared returns one map for all that are equal, since most resources have the same tags as others. Nothing may modify it.
func (t *Translator) shared(m map[string]string) map[string]string {
	if len(m) == 0 {
		return m
	}
	return share(t.maps, fingerprintOfTags(t.catalog.seed, m), m)
}
