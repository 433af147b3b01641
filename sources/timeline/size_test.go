package timeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/sources/timeline"
)

func TestTheLimitsOfAnObject(t *testing.T) {
	list := func(item string, count int) string {
		return `{"a":[` + strings.Repeat(item+", ", count-1) + item + `],"b":[],"c":{}}`
	}
	for _, test := range []struct{ name, object, want string }{
		{"the addresses of the largest network", list(`{"id":"/subscriptions/s/ipConfigurations/a"}`, 65_536), "<nil>"},
		{"as many items as may be", list(`"10.0.0.1"`, 100_000), "<nil>"},
		{"punctuation in a string", list(`"\"`+strings.Repeat("{},:", 300_000)+`\\"`, 1), "<nil>"},
		{"one item more", list("1", 100_001), "100000 items"},
		{"items in several lists", list("[1,1,1]", 25_001), "100000 items"},
		{"keys", `{` + strings.Repeat(`"a":1,`, 250_000) + `"a":1}`, "250000 keys"},
		{"empty objects", list("{}", 30_000), "nearly empty"},
		{"nulls", list("null", 30_000), "nearly empty"},
	} {
		if err := new(timeline.SizeGuard).Admit([]byte(test.object)); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: %v, want %s", test.name, err, test.want)
		}
	}
}
