package render

import (
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/report"
)

func TestNamesAreReadableAndFit(t *testing.T) {
	for logged, want := range map[string]string{
		"/%E6%97%A5%E5%BF%97":      "/日志",
		`/\xE6\x97\xA5`:            "/日",
		"/100%":                    "/100%",
		"/%FF":                     "/%FF",
		"/a%E2%80%AE":              "/a%E2%80%AE", // it would turn the text around
		"/category/shoes/123.html": "/catego…23.html",
		"/商品商品商品商品商品":              "/商品商…品商品",
		report.NoPage:              "(empty)",
	} {
		if got := shorten(report.Readable(logged), 15); got != want {
			t.Errorf("%s: got %s, want %s", logged, got, want)
		}
	}
}

func TestLongLabelsWrapAtTheirJoints(t *testing.T) {
	for label, want := range map[string]string{
		"/cart":                    "/cart",
		"/category/hadoop-action/": "/category/|hadoop-action/",
		strings.Repeat("x", 50):    "xxxxxxxxxxxxxx|xxxxxxxxxxxxxx|xxxxxxx…xxxxxx",
	} {
		if got := strings.Join(wrap(label, 14), "|"); got != want {
			t.Errorf("%s: got %s, want %s", label, got, want)
		}
	}
}
