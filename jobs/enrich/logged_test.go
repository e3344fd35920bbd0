package enrich

import "testing"

func TestLoggedValuesGetTheTablesNames(t *testing.T) {
	check := func(normalize func(string) string, cases map[string]string) {
		t.Helper()
		cases["(not set)"] = ""
		cases[""] = ""
		for logged, want := range cases {
			if got := normalize(logged); got != want {
				t.Errorf("%q: got %q, want %q", logged, got, want)
			}
		}
	}
	check(LoggedBrowser, map[string]string{
		"Mobile Safari": "Safari", "Chrome Mobile iOS": "Chrome", "crios": "Chrome", "edge-chromium": "Edge", "Vivaldi Mobile": "Vivaldi",
	})
	check(LoggedOS, map[string]string{"Mac OS X": "macOS", "Windows 10": "Windows", "Android 11.0": "Android", "Chrome OS": "ChromeOS"})
	check(LoggedDevice, map[string]string{"mobile": Phone, "Computer": Desktop, "Tablet": Tablet, "Pixel 7": ""})
	check(LoggedCountry, map[string]string{
		"de": "DE", "Germany": "DE", "DEU": "DE", "United Kingdom": "GB", "UK": "GB", "France": "FR", "Serbia": "RS",
		"Türkiye": "TR", "Trinidad and Tobago": "TT", "XX": "", "T1": "", "ZZ": "", "EU": "",
	})
}
