package rules

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
)

// A pseudonym is 32 hex digits: 10 bytes of a keyed hash, and a checksum of those. The
// checksum tells a pseudonym from a raw id, so that a rebuild does not hash it again.
const (
	keyedSize     = 10
	checksumSize  = 6
	pseudonymSize = 2 * (keyedSize + checksumSize)
)

// A pseudonymizer computes the keyed hashes of --anonymize. Changing them changes the warehouse's format.
type pseudonymizer struct {
	mac        hash.Hash
	pseudonyms textid.Memo[[]byte]
	digests    cipher.Block
	block      [aes.BlockSize]byte
}

// newPseudonymizer panics without the right secret, since the ids of one
// warehouse must never be hashed with two keys. See Settings.CheckSecret.
func newPseudonymizer(s settings.Settings) *pseudonymizer {
	if err := s.CheckSecret(); err != nil {
		panic(err)
	}
	p := &pseudonymizer{mac: hmac.New(sha256.New, settings.DeriveKey("ids"))}
	p.pseudonyms = textid.NewMemo(func(id []byte) ([]byte, int) { return p.compute(id), pseudonymSize })
	p.digests, _ = aes.NewCipher(settings.DeriveKey("line digests")) // the key has a valid size
	return p
}

func (p *pseudonymizer) compute(id []byte) []byte {
	if isPseudonym(id) {
		return append(make([]byte, 0, pseudonymSize), id...)
	}
	p.mac.Reset()
	p.mac.Write(id)
	return formatPseudonym(p.mac.Sum(nil)[:keyedSize])
}

func formatPseudonym(keyed []byte) []byte {
	text := hex.AppendEncode(make([]byte, 0, pseudonymSize), keyed)
	checksum := binary.BigEndian.AppendUint64(nil, xxh3.Hash(keyed))
	return hex.AppendEncode(text, checksum[:checksumSize])
}

func isPseudonym(id []byte) bool {
	if len(id) != pseudonymSize {
		return false
	}
	keyed, err := hex.AppendDecode(nil, id[:2*keyedSize])
	return err == nil && string(formatPseudonym(keyed)) == string(id)
}

// keyed is made on first use, since the commands that only read a warehouse need no key.
func (r *Rules) keyed() *pseudonymizer {
	if r.pseudonymizer == nil {
		r.pseudonymizer = newPseudonymizer(*r.settings)
	}
	return r.pseudonymizer
}

// Pseudonym returns an id or an address as the warehouse stores it. With --anonymize, that
// is its keyed hash. A pseudonym stays as it is. The result must not be changed.
func (r *Rules) Pseudonym(id []byte) []byte {
	if !r.settings.Anonymize || id == nil {
		return id
	}
	return r.keyed().pseudonyms.Of(id)
}

// MaskDigest returns the digest of a line's text as the warehouse stores it. With --anonymize it
// is encrypted. Otherwise one could find the rest of an address by trying each until the digest fits.
func (r *Rules) MaskDigest(digest uint32) uint32 {
	if !r.settings.Anonymize {
		return digest
	}
	p := r.keyed()
	clear(p.block[:])
	binary.LittleEndian.PutUint32(p.block[:], digest)
	p.digests.Encrypt(p.block[:], p.block[:])
	return binary.LittleEndian.Uint32(p.block[:])
}
