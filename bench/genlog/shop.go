package main

import "math/rand/v2"

// The pages of topPages, by number. Every later page is a product.
const (
	home = iota
	search
	cart
	checkout
	paid
	login
	product
)

// shopLinks lists where visitors go from each kind of page, likelier pages more often.
var shopLinks = [][]int32{
	home:     {search, search, product, product, product, cart, cart, login},
	search:   {product, product, product, product, search, home},
	cart:     {checkout, checkout, checkout, checkout, login, product, home},
	checkout: {paid, paid, paid, cart, login},
	paid:     {home, product},
	login:    {checkout, cart, home},
	product:  {cart, cart, cart, product, product, search, home},
}

func shopLink(r *rand.Rand, from int32) int32 {
	links := shopLinks[min(from, product)]
	if to := links[r.IntN(len(links))]; to != product {
		return to
	}
	return (product + int32(r.ExpFloat64()*2.5)) % int32(*pages)
}

// shoppingTime returns a second that is most often near lunch or in the evening.
func shoppingTime(r *rand.Rand) int32 {
	peak := []float64{12, 20}[r.IntN(2)]
	second := int32((24+peak+r.NormFloat64()*3)*3600) % secondsPerDay
	return r.Int32N(int32(*days))*secondsPerDay + second
}
