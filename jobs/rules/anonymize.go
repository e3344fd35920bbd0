package rules

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/redact"
)

// storedBits returns how much of an address --anonymize keeps.
func storedBits(addr netip.Addr) int {
	if addr.Is4() {
		return 24
	}
	return 48
}

// IsAnonymized reports whether a record has been through --anonymize.
func IsAnonymized(record *model.Record) bool { return record.Attributes.Get(model.AddrHash) != nil }

// AddrID returns what identifies a line's address: the address, or its pseudonym once it has been cut.
func AddrID(record *model.Record) []byte {
	if hash := record.Attributes.Get(model.AddrHash); len(hash) > 0 {
		return hash
	}
	return record.Addr
}

// anonymizeBuffers hold the texts of the last anonymized record.
type anonymizeBuffers struct {
	addr, request, referer, extra, properties, payload []byte
	attributes                                         model.Attributes
}

// anonymize replaces the logged fields that identify a person. The other rules work on the result
// alone, so a rebuild from the stored lines gives the same rows as reading the logs again.
func (r *Rules) anonymize(record *model.Record) {
	b := &r.anonymized
	// A rebuild may name other parameters in --uid, so this is done for stored lines too.
	if parameters := r.uid.parameters; len(parameters) > 0 {
		record.Request = r.hashParameters(&b.request, record.Request, parameters)
		record.Referer = r.hashParameters(&b.referer, record.Referer, parameters)
	}
	if IsAnonymized(record) {
		return
	}
	addrHash := []byte{}
	if !isEmpty(record.Addr) {
		addrHash = r.Pseudonym(record.Addr)
	}
	b.attributes = b.attributes[:0].Add(model.AddrHash, addrHash)
	for list := record.Attributes; len(list) > 0; {
		attribute, text, rest := list.Cut()
		if attribute == model.Properties {
			text = r.hashProperties(record, text)
		}
		b.attributes = b.attributes.Add(attribute, text)
		list = rest
	}
	record.Attributes = b.attributes

	if len(addrHash) > 0 {
		record.Addr = r.cutAddr(record.Addr)
	}
	if User(record) != nil || Device(record) != nil && bytes.Equal(CleanID(record.User), Device(record)) {
		record.User = r.hashID(record.User)
	}
	record.Device = r.hashID(record.Device)
	if len(record.Session) > 0 {
		record.Session = r.Pseudonym(record.Session)
	}
	if len(record.Extra) > 0 {
		b.extra = record.AppendMappedExtra(b.extra[:0], r.hashID)
		record.Extra = b.extra
	}
	if len(record.Payload) > 0 {
		r.hashPayload(record)
	}
}

// hashID leaves a placeholder as it is, so that it stays one.
func (r *Rules) hashID(id []byte) []byte {
	if clean := CleanID(id); clean != nil {
		return r.Pseudonym(clean)
	}
	return id
}

// cutAddr returns the network of an address. A host name can't be cut, so it is hashed.
func (r *Rules) cutAddr(text []byte) []byte {
	addr, err := netip.ParseAddr(string(text))
	if err != nil {
		return r.Pseudonym(text)
	}
	addr = addr.Unmap()
	network, _ := addr.Prefix(storedBits(addr)) // the length fits the address
	r.anonymized.addr = network.Addr().AppendTo(r.anonymized.addr[:0])
	return r.anonymized.addr
}

// hashParameters returns a URL with the values of some parameters hashed. It writes it to buffer.
func (r *Rules) hashParameters(buffer *[]byte, url []byte, names []string) []byte {
	query := urls.Query(url)
	if len(query) == 0 {
		return url
	}
	start := len(urls.Path(url)) + len("?")
	hashed := append((*buffer)[:0], url[:start]...)
	fragment := url[start+len(query):]
	for len(query) > 0 {
		name, value, rest := urls.CutParameter(query)
		logged := query[:len(query)-len(rest)] // with its "&"
		if len(value) > 0 && slices.Contains(names, string(name)) {
			hashed = append(hashed, logged[:len(name)+len("=")]...)
			hashed = append(hashed, r.hashID(value)...)
			logged = logged[len(name)+len("=")+len(value):]
		}
		hashed = append(hashed, logged...)
		query = rest
	}
	*buffer = append(hashed, fragment...)
	return *buffer
}

// personalEndings end the names of properties that hold an id or an address, without their separators.
var personalEndings = strings.Fields(`userid deviceid anonymousid anonid distinctid visitorid clientid pseudoid previousid
	advertisingid idfa idfv sessionid ipaddress remoteaddr clientip remoteip userip realip connectingip forwardedfor`)

// minEchoSize keeps a quantity of 1 from being taken for the id of user 1.
const minEchoSize = 5

// hashProperties hashes the properties that are named like an id or an address, or that repeat one of the line's.
func (r *Rules) hashProperties(record *model.Record, properties []byte) []byte {
	own := [...][]byte{record.Addr, record.User, record.Device, record.Session}
	r.anonymized.properties = redact.ReplaceMembers(r.anonymized.properties[:0], properties, func(name, value []byte) []byte {
		isEcho := len(value) >= minEchoSize && slices.ContainsFunc(own[:], func(id []byte) bool { return bytes.Equal(id, value) })
		isUID := slices.ContainsFunc(r.uid.extra, func(field string) bool { return bytes.Equal(record.ExtraValue(field), value) })
		if CleanID(value) == nil || !isEcho && !isUID && !isPersonalName(name) {
			return nil
		}
		return r.hashID(value)
	})
	return r.anonymized.properties
}

func isPersonalName(name []byte) bool {
	if isAnyOf(lastWord(name), []string{"ip", "uid"}) {
		return true
	}
	letters := make([]byte, 0, 64)
	for _, c := range name {
		if bytesutil.IsLetter(c) {
			letters = append(letters, bytesutil.Lower(c))
		}
	}
	return slices.ContainsFunc(personalEndings, func(ending string) bool { return hasSuffixFold(letters, ending) })
}

// hashPayload hashes the ids that the tables of app logs show.
func (r *Rules) hashPayload(record *model.Record) {
	var app model.App
	app.SetPayload(record.Payload)
	for _, field := range []model.AppField{model.AppDevice, model.AppUser, model.AppSession} {
		app.Fields[field] = r.hashID(app.Fields[field])
	}
	r.anonymized.payload = app.AppendPayload(r.anonymized.payload[:0])
	record.Payload = r.anonymized.payload
}

// checkExcludable refuses a network that can't be told from its neighbours once addresses are cut.
func checkExcludable(networks model.Networks) error {
	for _, network := range networks {
		if bits := storedBits(network.Addr()); network.Bits() > bits && !network.IsSingleIP() {
			return model.Refusef("--exclude-addr %s is narrower than the /%d that --anonymize stores: name a wider network, or single addresses", network, bits)
		}
	}
	return nil
}
