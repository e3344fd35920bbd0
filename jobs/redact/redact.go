// Package redact takes secrets out of what logs hold, so that they are never stored or printed.
package redact

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/internal/urls"
)

// Mark takes the place of a secret.
const Mark = "REDACTED"

// secretNames are the parameters and fields whose values are secret. docs/personal-data.md repeats them, which a test checks.
const secretNames = `password passwd pwd pass passphrase new_password old_password current_password confirm_password
	password_confirmation otp token access_token refresh_token id_token auth_token oauth_token api_token private_token
	session_token reset_token reset_password_token confirmation_token csrf_token authenticity_token jwt api_key x-api-key
	access_key secret_key private_key secret client_secret api_secret signature sig oauth_signature x-amz-signature
	x-amz-credential x-amz-security-token x-goog-signature x-goog-credential auth authorization proxy-authorization
	cookie cookies set-cookie jsessionid phpsessid`

// A Redactor replaces secrets with Mark. It reuses buffers, so each goroutine needs its own.
type Redactor struct {
	off      bool
	secrets  map[string]bool // by canonical name
	shortest int             // of those names
	exempt   map[string]bool // the query parameters that identify visitors

	queryHasSecret textid.Memo[bool]
	keyKinds       textid.Memo[keyKind]

	name       []byte
	attributes model.Attributes
	request    []byte
	referer    []byte
	text       []byte
	payload    []byte
}

// New returns the Redactor of some settings.
func New(s *settings.Settings) *Redactor {
	r := &Redactor{off: s.KeepSecrets, secrets: map[string]bool{}, shortest: math.MaxInt, exempt: map[string]bool{}}
	for _, name := range append(strings.Fields(secretNames), s.Redact...) {
		canonical := r.canonical([]byte(name))
		r.secrets[string(canonical)] = true
		r.shortest = min(r.shortest, len(canonical))
	}
	for _, parameter := range s.UIDParameters() {
		r.exempt[parameter] = true
	}
	r.keyKinds = textid.NewMemo(r.kindOfKey)
	var redacted []byte
	r.queryHasSecret = textid.NewMemo(func(query []byte) (bool, int) {
		redacted = r.appendURL(redacted[:0], query, 0)
		return !bytes.Equal(redacted, query), 0
	})
	return r
}

// Record redacts the request, the referer, the properties, the campaign and the payload of a record. It
// never writes to their bytes. What it puts in their place is valid until the next call.
func (r *Redactor) Record(record *model.Record) {
	if r.off {
		return
	}
	if r.mayChange(record.Request) {
		r.request = r.appendURL(r.request[:0], record.Request, 0)
		record.Request = r.request
	}
	if r.mayChange(record.Referer) {
		r.referer = r.appendURL(r.referer[:0], record.Referer, 0)
		record.Referer = r.referer
	}
	if len(record.Attributes) > 0 {
		r.redactAttributes(record)
	}
	if len(record.Payload) > 0 {
		r.redactPayload(record)
	}
}

func (r *Redactor) redactAttributes(record *model.Record) {
	redacted := r.attributes[:0]
	for list := record.Attributes; len(list) > 0; {
		attribute, text, rest := list.Cut()
		if len(text) > 0 {
			text = r.redactAttribute(attribute, text)
		}
		redacted = redacted.Add(attribute, text)
		list = rest
	}
	r.attributes = redacted
	if !bytes.Equal(redacted, record.Attributes) {
		record.Attributes = redacted
	}
}

// redactAttribute returns a text that is valid until the next call.
func (r *Redactor) redactAttribute(attribute model.Attribute, text []byte) []byte {
	switch attribute {
	case model.Properties:
		r.text = r.appendJSON(r.text[:0], text, 0)
	case model.Source, model.Medium, model.Campaign, model.Term, model.Content:
		// A tracker has copied these from the URL's query.
		r.text = r.appendValue(r.text[:0], text, 0)
	default:
		return text
	}
	return r.text
}

// maxRememberedQuery is the length up to which a query, such as ?ver=6.4, is likely to come again.
const maxRememberedQuery = 24

// mayChange is false if redaction is known to leave a URL as it is.
func (r *Redactor) mayChange(url []byte) bool {
	rest := url[urls.PlainLength(url):]
	switch {
	case len(rest) == 0:
		return false
	case rest[0] == '?' && len(rest) <= maxRememberedQuery:
		return r.queryHasSecret.Of(rest)
	default:
		return mayHoldSecret(url)
	}
}

// mayHoldSecret is a quick test that most URLs fail.
func mayHoldSecret(url []byte) bool {
	if len(url) <= 1 {
		return false
	}
	return bytes.IndexByte(url, '=') >= 0 || bytes.IndexByte(url, '?') >= 0 || url[0] != '/' && bytes.IndexByte(url, '@') >= 0
}

// isSecret reports whether a name, which may be percent-encoded, is that of a
// secret. Of a nested name such as user[password] or cs(Cookie), each part is tried.
func (r *Redactor) isSecret(name []byte) bool {
	if len(name) < r.shortest {
		return false
	}
	name = r.canonical(name)
	if r.secrets[string(name)] {
		return true
	}
	if bytes.IndexByte(name, '.') < 0 {
		return false
	}
	for part := range bytes.SplitSeq(name, []byte(".")) {
		if r.secrets[string(part)] {
			return true
		}
	}
	return false
}

// canonical returns a name decoded, in lower case, without "_" and "-", and with dots between its parts.
func (r *Redactor) canonical(name []byte) []byte {
	// nginx names a header's variable like http_cookie.
	name = bytes.TrimPrefix(name, []byte("http_"))
	canonical := r.name[:0]
	for len(name) > 0 {
		c, size := name[0], 1
		if c == '%' {
			c, size = urls.DecodeByte(name)
		}
		name = name[size:]
		switch c {
		case '_', '-', '$':
		case '[', ']', '(', ')', ':':
			canonical = append(canonical, '.')
		default:
			canonical = append(canonical, bytesutil.Lower(c))
		}
	}
	r.name = canonical
	return canonical
}

// hasSecretColumn reports whether any of a format's fields is named like a secret.
func (r *Redactor) hasSecretColumn(columns []string) bool {
	return slices.ContainsFunc(columns, func(name string) bool { return r.isSecret([]byte(name)) })
}
