package tables

import "testing"

func TestSectionAndDepth(t *testing.T) {
	for _, c := range []struct {
		page, section string
		depth         int64
	}{
		{"/", "/", 0},
		{"/about", "/", 1},
		{"/blog/", "/blog", 1},
		{"/blog/2024/post.html", "/blog", 3},
		{"/index.php?title=a/b", "/", 1},
		{"/#/cart/pay", "/cart", 2},
		{"/app/#!/cart", "/app", 2},
		{"example.com/blog/post", "/blog", 2},
		{"good_detail", "", 1},
	} {
		if section, depth := sectionOf([]byte(c.page)), depthOf([]byte(c.page)); string(section) != c.section || depth != c.depth {
			t.Errorf("%s is in %q at depth %d, want %q at %d", c.page, section, depth, c.section, c.depth)
		}
	}
}
