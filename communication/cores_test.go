package communication

import "testing"

func TestCoresAreDividedOnlyAmongTheProcessesThatShareThem(t *testing.T) {
	for name, c := range map[string]struct {
		all  []cores
		want int
	}{
		"unbound":            {[]cores{{"a 0-7", 8, 8}, {"a 0-7", 8, 8}}, 4},
		"bound apart":        {[]cores{{"a 0-3", 4, 4}, {"a 4-7", 4, 4}}, 4},
		"bound to sockets":   {[]cores{{"a 0-3", 4, 4}, {"a 4-7", 4, 4}, {"a 0-3", 4, 4}}, 2},
		"unlike machines":    {[]cores{{"a 0-7", 8, 8}, {"b 0-2", 3, 3}}, 3},
		"with a limit":       {[]cores{{"a 0-7", 8, 8}, {"a 0-7", 8, 3}}, 3},
		"with too few cores": {[]cores{{"a 0", 1, 1}, {"a 0", 1, 1}}, 1},
	} {
		if got := commonShare(c.all); got != c.want {
			t.Errorf("%s: got %d workers, want %d", name, got, c.want)
		}
	}
}
