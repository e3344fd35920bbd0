package main

import (
	"fmt"
	"math/rand/v2"
)

const distinctAgents = 200_000

// agentShapes each take a major version, a build and a patch level.
var agentShapes = []string{
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.%d Safari/537.36",
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%[1]d.0.0.0 Safari/537.36 Edg/%[1]d.0.%d.%d",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.%d Safari/537.36",
	"Mozilla/5.0 (Linux; Android 14; SM-A%[2]dF) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/25.%[3]d Chrome/%[1]d.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (Linux; Android 13; CPH%[2]d Build/TP1A.220905.0%[3]d; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/%[1]d.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/%d.0.%d.%d Mobile/15E148 Safari/604.1",
	"Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/22B83 [FBAN/FBIOS;FBAV/%d.0.0.%[3]d;FBBV/61%[2]d;FBDV/iPhone15,2;FBLC/en_GB]",
	"Mozilla/5.0 (Linux; Android 12; V%[2]dA) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/%[1]d.0.0.0 Mobile Safari/537.36 MicroMessenger/8.0.%[3]d NetType/WIFI Language/zh_CN",
}

func variedAgent(visitor int32) string {
	n := int(visitor) % distinctAgents
	shape := agentShapes[n%len(agentShapes)]
	n /= len(agentShapes)
	return fmt.Sprintf(shape, 120+n%25, 6000+n/25%50*17, 10+n/(25*50))
}

var campaignSources = []string{
	"google&utm_medium=cpc", "facebook&utm_medium=paid_social", "newsletter&utm_medium=email",
	"bing&utm_medium=cpc", "partner&utm_medium=affiliate",
}

// clickID is 64 characters that no other request has.
func clickID(r *rand.Rand) string {
	return fmt.Sprintf("%016x%016x%016x%016x", r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64())
}

func campaignQuery(r *rand.Rand) string {
	source := r.IntN(len(campaignSources))
	query := fmt.Sprintf("?utm_source=%s&utm_campaign=summer%%20sale_%d&utm_term=term+%d&utm_content=ad%d",
		campaignSources[source], r.IntN(500), r.IntN(5000), r.IntN(20))
	if source == 0 {
		query += "&gclid=" + clickID(r)
	}
	return query
}

// variedReferer is often some hundred bytes long, and then unlike any other.
func (h hit) variedReferer(r *rand.Rand) string {
	if h.previous != outside {
		page := site + pagePath(h.previous)
		if r.IntN(10) == 0 { // the page was reached by an advertisement
			page += campaignQuery(r)
		}
		return page
	}
	switch r.IntN(8) {
	case 0, 1:
		return "https://www.google." + []string{"com", "de", "co.uk", "com.br", "fr"}[r.IntN(5)] + "/"
	case 2:
		return fmt.Sprintf("https://www.bing.com/search?q=blue+mug+%d&form=QBLH&sp=-1&pq=blue+mug&sc=10-8&qs=n&cvid=%s", r.IntN(100_000), clickID(r))
	case 3:
		return fmt.Sprintf("https://l.facebook.com/l.php?u=https%%3A%%2F%%2Fwww.example.com%%2F%%3Ffbclid%%3D%s&h=%s%s", clickID(r), clickID(r), clickID(r))
	case 4:
		return fmt.Sprintf("https://blog.site%d.example.org/2026/06/ten-things-for-the-summer-kitchen-%d/?ref=sidebar", r.IntN(20_000), r.IntN(1000))
	default:
		return "-"
	}
}
