package rules

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/redact"
)

// User returns the id of the user who was logged in, or nil if there was none.
func User(record *model.Record) []byte {
	user := CleanID(record.User)
	if user == nil || record.Kind == model.AccessLog && isAWSService(user) {
		return nil
	}
	// Before a login, some trackers log 0 as the user, and others repeat the device id.
	device := Device(record)
	if device != nil && (string(user) == "0" || bytes.Equal(user, device)) {
		return nil
	}
	return user
}

// Device returns the id of the browser or the app's installation, or nil if there is none.
func Device(record *model.Record) []byte { return CleanID(record.Device) }

// placeholders are what programs write for a missing id.
var placeholders = []string{
	"null", "none", "nil", "nan", "undefined", "anonymous", `\N`, "[object Object]", "(null)", "<nil>", "<NA>", "(not set)",
	"00000000-0000-0000-0000-000000000000", "00000000000000000000000000000000", redact.Mark,
}

// placeholdersByInitial lets an id be compared with hardly any of them.
var placeholdersByInitial = func() (groups [256][]string) {
	for _, word := range placeholders {
		initial := bytesutil.Lower(word[0])
		groups[initial] = append(groups[initial], word)
	}
	return groups
}()

// CleanID returns nil for a placeholder. It also drops the ".0" that a whole
// number gains in an export whose column has missing values.
func CleanID(id []byte) []byte {
	if isEmpty(id) || isAnyOf(id, placeholdersByInitial[bytesutil.Lower(id[0])]) {
		return nil
	}
	if id[len(id)-1] != '0' {
		return id
	}
	whole, hasPoint := bytes.CutSuffix(bytes.TrimRight(id, "0"), []byte("."))
	if hasPoint && isNumber(whole) {
		return whole
	}
	return id
}

// isEmpty reports whether a field is absent, or is one of the ways in which logs write an empty one.
func isEmpty(text []byte) bool {
	return len(text) == 0 || string(text) == "-" || string(text) == `""`
}

// isNumber reports whether text is one or more digits.
func isNumber(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(text) > 0
}

// isAWSService reports whether the requester in an S3 access log is AWS itself, such as CloudFront.
func isAWSService(requester []byte) bool {
	if bytes.HasPrefix(requester, []byte("arn:aws")) {
		return bytes.Contains(requester, []byte(":iam::cloudfront:")) || bytes.Contains(requester, []byte("/AWSServiceRoleFor"))
	}
	isServiceName := bytes.HasSuffix(requester, []byte(".amazonaws.com")) && !bytes.Contains(requester, []byte("@"))
	return isServiceName || string(requester) == "AmazonS3"
}
