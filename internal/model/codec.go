package model

import "encoding/binary"

// The flags that open an encoded record. Rare fields cost nothing when absent.
const (
	kindMask    = 3
	zoningShift = 2

	isValid     = 1 << 4
	isPageView  = 1 << 5
	hasMethod   = 1 << 6
	addrIsUID   = 1 << 7
	hasOwnStamp = 1 << 8 // the stamp is not just Time and Offset
	hasHost     = 1 << 9
	hasEvent    = 1 << 10 // and the other fields of event and app logs
	hasExtra    = 1 << 11
	hasNoUID    = 1 << 12
)

// AppendBody appends the stored form of r, less what the shards keep apart:
// Time, UID and Session to sort by, Agent because it repeats, and Payload.
// Changing it changes the warehouse's format.
func (r *Record) AppendBody(dst []byte) []byte {
	flags := uint16(r.Kind) | uint16(r.Stamp.Zoning)<<zoningShift |
		flagIf(r.Valid, isValid) | flagIf(r.PageView, isPageView) | flagIf(r.HasMethod, hasMethod) |
		flagIf(len(r.UID) > 0 && string(r.Addr) == string(r.UID), addrIsUID) |
		flagIf(r.Stamp.Nanos != r.Time || r.Stamp.Offset != r.Offset, hasOwnStamp) |
		flagIf(r.Host != nil, hasHost) | flagIf(r.Kind != AccessLog, hasEvent) |
		flagIf(len(r.Extra) > 0, hasExtra) | flagIf(r.UID == nil, hasNoUID)
	dst = binary.LittleEndian.AppendUint16(dst, flags)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(r.Offset))
	dst = appendTexts(dst, r.User, r.Method)
	dst = binary.AppendUvarint(dst, uint64(r.Status-Dash))
	dst = appendTexts(dst, r.Request, r.Referer)
	dst = binary.AppendUvarint(dst, uint64(r.Bytes-Dash))
	if flags&addrIsUID == 0 {
		dst = appendTexts(dst, r.Addr)
	}
	if flags&hasOwnStamp != 0 {
		dst = binary.AppendVarint(dst, r.Stamp.Nanos-r.Time)
		dst = binary.AppendVarint(dst, int64(r.Stamp.Offset))
	}
	if flags&hasHost != 0 {
		dst = appendTexts(dst, r.Host)
	}
	if flags&hasExtra != 0 {
		dst = appendTexts(dst, r.Extra)
	}
	if flags&hasEvent != 0 {
		dst = appendTexts(dst, r.Event)
		dst = append(dst, byte(r.Received.Zoning))
		dst = binary.AppendVarint(dst, r.Received.Nanos)
		dst = binary.AppendVarint(dst, int64(r.Received.Offset))
	}
	return dst
}

// SetBody is the reverse of AppendBody. Time and UID must be set already. It
// trusts body, which the shards have checked against its checksum.
func (r *Record) SetBody(body []byte) {
	flags := binary.LittleEndian.Uint16(body)
	r.Kind = Kind(flags & kindMask)
	r.Valid, r.PageView, r.HasMethod = flags&isValid != 0, flags&isPageView != 0, flags&hasMethod != 0
	r.Offset = int32(binary.LittleEndian.Uint32(body[2:]))
	r.Stamp = Stamp{Nanos: r.Time, Offset: r.Offset, Zoning: Zoning(flags >> zoningShift & 3)}
	var texts [4][]byte
	body = cutTexts(texts[:2], body[6:])
	status, size := binary.Uvarint(body)
	body = cutTexts(texts[2:], body[size:])
	r.User, r.Method, r.Request, r.Referer = texts[0], texts[1], texts[2], texts[3]
	sent, size := binary.Uvarint(body)
	r.Status, r.Bytes, body = int64(status)+Dash, int64(sent)+Dash, body[size:]
	r.Addr, r.Host, r.Extra, r.Event, r.Received = r.UID, nil, nil, nil, Stamp{}
	if flags&hasNoUID != 0 {
		r.UID = nil
	}
	if flags&addrIsUID == 0 {
		r.Addr, body = cutText(body)
	}
	if flags&hasOwnStamp != 0 {
		r.Stamp.Nanos, r.Stamp.Offset, body = cutTime(body)
		r.Stamp.Nanos += r.Time
	}
	if flags&hasHost != 0 {
		r.Host, body = cutText(body)
	}
	if flags&hasExtra != 0 {
		r.Extra, body = cutText(body)
	}
	if flags&hasEvent != 0 {
		r.Event, body = cutText(body)
		r.Received.Zoning = Zoning(body[0])
		r.Received.Nanos, r.Received.Offset, _ = cutTime(body[1:])
	}
}

func flagIf(set bool, flag uint16) uint16 {
	if set {
		return flag
	}
	return 0
}

// appendTexts appends each text after its length plus one, or a zero for NULL.
func appendTexts(dst []byte, texts ...[]byte) []byte {
	for _, text := range texts {
		if text == nil {
			dst = append(dst, 0)
		} else {
			dst = Append(binary.AppendUvarint(dst, uint64(len(text))+1), text)
		}
	}
	return dst
}

// cutTexts is the reverse of appendTexts.
func cutTexts(texts [][]byte, src []byte) (rest []byte) {
	at := 0
	for i := range texts {
		n, size := uint64(src[at]), 1
		if n >= 0x80 {
			n, size = binary.Uvarint(src[at:])
		}
		if at += size; n == 0 {
			texts[i] = nil
			continue
		}
		end := at + int(n) - 1
		texts[i], at = src[at:end], end
	}
	return src[at:]
}

func cutText(src []byte) (text, rest []byte) {
	var one [1][]byte
	rest = cutTexts(one[:], src)
	return one[0], rest
}

func cutTime(src []byte) (nanos int64, offset int32, rest []byte) {
	nanos, size := binary.Varint(src)
	ahead, more := binary.Varint(src[size:])
	return nanos, int32(ahead), src[size+more:]
}
