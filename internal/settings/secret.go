package settings

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"os"

	"github.com/clickmill/clickmill/internal/model"
)

// SecretVariable holds the key of --anonymize. The key is no setting and has no flag, so
// that it is never written to a warehouse, a plan or a command line.
const SecretVariable = "CLICKMILL_SECRET"

// DeriveKey returns a key for one purpose, made from the secret. It returns nil if no secret is set.
func DeriveKey(purpose string) []byte {
	secret := os.Getenv(SecretVariable)
	if secret == "" {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// CheckSecret refuses a missing secret, or another than the one that SecretCheck was
// made from. Where SecretCheck is still empty, it sets it. Without Anonymize it does nothing.
func (s *Settings) CheckSecret() error {
	if !s.Anonymize {
		return nil
	}
	key := DeriveKey("check")
	if key == nil {
		return model.Refusef("--anonymize needs its key in the environment variable %s: a long random text, the same in every run", SecretVariable)
	}
	check := hex.EncodeToString(key[:8])
	if s.SecretCheck == "" {
		s.SecretCheck = check
	}
	if s.SecretCheck != check {
		return model.Refusef("%s is not the key that this warehouse was anonymized with", SecretVariable)
	}
	return nil
}
