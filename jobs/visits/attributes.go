package visits

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/enrich"
	"github.com/clickmill/clickmill/jobs/rules"
)

// Attributes describe a visit. All but ExitPage and Revenue come from its first
// page view or, if it has none, from its first event. A nil text is NULL.
type Attributes struct {
	Site                []byte
	EntryPage, ExitPage []byte // NULL if the visit has no page view
	Traffic
	Browser, OS, Device   []byte
	Country, Region, City []byte
	Revenue               Amount
}

// Traffic says where a visit came from.
type Traffic struct {
	Channel, Source, Medium, Campaign, Term, Content []byte
}

// A Locator returns the place of an address. An empty string is "not known".
type Locator func(addr []byte) (country, region, city string)

// A Describer works out the Attributes of visits, for the tables and the report
// alike. A VisitSink passes its calls of Line on to it.
type Describer struct {
	// Attributes are those of the visit so far. They are valid until the next visit's first line.
	Attributes

	rules    *rules.Rules
	locate   Locator
	agents   *Agents
	traffic  textid.Memo[*Traffic]
	key      []byte
	texts    bytesutil.Arena
	exitText bytesutil.Arena
}

// NewDescriber returns a Describer. Locate is nil if there is no geo database.
func NewDescriber(r *rules.Rules, locate Locator) *Describer {
	return &Describer{rules: r, locate: locate, agents: NewAgents(), traffic: textid.NewMemo(parseTraffic)}
}

// Line takes the next line of a visit.
func (d *Describer) Line(v *Visit, r *model.Record, page []byte) {
	isFirstLine := v.PageViews+v.Events == 1
	if isFirstLine {
		d.Revenue = Amount{}
		d.ExitPage = nil
	}
	if isFirstLine || r.PageView && v.PageViews == 1 {
		d.describeEntry(r, page)
	}
	if r.PageView {
		d.exitText.Reset()
		d.ExitPage = d.exitText.Copy(page)
	}
	if len(r.Attributes) > 0 {
		d.Revenue.Add(RevenueOf(r))
	}
}

func (d *Describer) describeEntry(r *model.Record, page []byte) {
	d.texts.Reset()
	d.Site = d.texts.Copy(rules.Site(r.Host))
	d.EntryPage = nil
	if r.PageView {
		d.EntryPage = d.texts.Copy(page)
	}
	d.Traffic = *d.trafficOf(r)
	agent, _ := d.agents.Of(r)
	d.Browser = preferLogged(r, model.Browser, enrich.LoggedBrowser, agent.Browser)
	d.OS = preferLogged(r, model.OS, enrich.LoggedOS, agent.OS)
	d.Device = preferLogged(r, model.DeviceType, enrich.LoggedDevice, agent.Device)
	d.describePlace(r)
}

func (d *Describer) describePlace(r *model.Record) {
	d.Country = preferLogged(r, model.Country, enrich.LoggedCountry, nil)
	d.Region = preferLogged(r, model.Region, enrich.Logged, nil)
	d.City = preferLogged(r, model.City, enrich.Logged, nil)
	if d.locate == nil {
		return
	}
	country, region, city := d.locate(r.Addr)
	if d.Country != nil && string(d.Country) != country {
		return // the database's region and city would lie in another country than the logged one
	}
	d.Country = NullIfEmpty(country)
	if d.Region == nil && d.City == nil {
		d.Region = NullIfEmpty(region)
		d.City = NullIfEmpty(city)
	}
}

// preferLogged returns the value that a line logs for an attribute, or else the fallback.
func preferLogged(r *model.Record, attribute model.Attribute, normalize func(string) string, fallback []byte) []byte {
	logged := r.Attributes.Get(attribute)
	if logged == nil {
		return fallback
	}
	if value := NullIfEmpty(normalize(string(logged))); value != nil {
		return value
	}
	return fallback
}

// trafficOf looks up all that the traffic depends on as one key. For most lines that is just the referer's host.
func (d *Describer) trafficOf(r *model.Record) *Traffic {
	host := urls.LowerHost(r.Referer)
	if d.rules.IsInternal(host, r.Host) {
		host = nil
	}
	fromQuery := r.Request[len(bytesutil.Before(r.Request, '?')):]
	logged := r.Attributes.Get
	d.key = JoinKey(d.key[:0], host, fromQuery,
		logged(model.Source), logged(model.Medium), logged(model.Campaign), logged(model.Term), logged(model.Content))
	return d.traffic.Of(d.key)
}

// parseTraffic takes a key that trafficOf has joined.
func parseTraffic(key []byte) (_ *Traffic, size int) {
	part := func(n int) string { return string(KeyPart(key, n)) }
	host, request := part(0), part(1)
	logged := enrich.Tags{Source: part(2), Medium: part(3), Campaign: part(4), Term: part(5), Content: part(6)}
	t := enrich.ParseTraffic(logged, request, host)
	const overhead = 384 // the struct, and the spare capacity of its texts
	return &Traffic{
		Channel: NullIfEmpty(t.Channel), Source: NullIfEmpty(t.Source), Medium: NullIfEmpty(t.Medium),
		Campaign: NullIfEmpty(t.Campaign), Term: NullIfEmpty(t.Term), Content: NullIfEmpty(t.Content),
	}, len(key) + overhead
}

// NullIfEmpty returns a text from package enrich as the value of a column.
func NullIfEmpty(text string) []byte {
	if text == "" {
		return nil
	}
	// With this capacity, bytesutil.Append can copy a short text in one step.
	return model.AppendClean(make([]byte, 0, max(len(text), bytesutil.Slack)), []byte(text))
}
