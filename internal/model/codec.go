package model

import (
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// An encoded record begins with 16 bits of flags, so that rare fields cost nothing when
// they are absent. Format 2 only added flags, so a record of format 1 decodes as it is.
const (
	kindMask    = 3
	zoningShift = 2
	zoningMask  = 3

	isValid      = 1 << 4
	isPageView   = 1 << 5
	hasMethod    = 1 << 6
	addrIsUID    = 1 << 7
	hasOwnStamp  = 1 << 8 // the stamp differs from Time and Offset
	hasHost      = 1 << 9
	hasEvent     = 1 << 10 // and Received
	hasExtra     = 1 << 11
	hasNoUID     = 1 << 12
	hasReason    = 1 << 13
	hasDevice    = 1 << 14
	hasAttribute = 1 << 15
)

func (r *Record) flags() uint16 {
	return uint16(r.Kind) | uint16(r.Stamp.Zoning)<<zoningShift |
		flagIf(r.Valid, isValid) |
		flagIf(r.PageView, isPageView) |
		flagIf(r.HasMethod, hasMethod) |
		flagIf(len(r.UID) > 0 && string(r.Addr) == string(r.UID), addrIsUID) |
		flagIf(r.Stamp.Nanos != r.Time || r.Stamp.Offset != r.Offset, hasOwnStamp) |
		flagIf(r.Host != nil, hasHost) |
		flagIf(r.Kind != AccessLog, hasEvent) |
		flagIf(len(r.Extra) > 0, hasExtra) |
		flagIf(r.UID == nil, hasNoUID) |
		flagIf(r.Reason != 0, hasReason) |
		flagIf(r.Device != nil, hasDevice) |
		flagIf(len(r.Attributes) > 0, hasAttribute)
}

func flagIf(set bool, flag uint16) uint16 {
	if set {
		return flag
	}
	return 0
}

// AppendBody appends the stored form of r, without the fields that a segment stores
// apart: Time, UID and Session, which it sorts by; Agent, which repeats; and Payload.
// Changing it changes the warehouse's format.
func (r *Record) AppendBody(dst []byte) []byte {
	flags := r.flags()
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
		dst = appendTime(dst, r.Stamp.Nanos-r.Time, r.Stamp.Offset)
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
		dst = appendTime(dst, r.Received.Nanos, r.Received.Offset)
	}
	if flags&hasReason != 0 {
		dst = append(dst, r.Reason)
	}
	if flags&hasDevice != 0 {
		dst = appendTexts(dst, r.Device)
	}
	if flags&hasAttribute != 0 {
		dst = appendTexts(dst, r.Attributes)
	}
	return dst
}

// SetBody is the reverse of AppendBody. Time and UID must be set already. It does
// not check body, because a segment's checksum has covered it.
func (r *Record) SetBody(body []byte) {
	flags := binary.LittleEndian.Uint16(body)
	r.Kind = Kind(flags & kindMask)
	r.Valid = flags&isValid != 0
	r.PageView = flags&isPageView != 0
	r.HasMethod = flags&hasMethod != 0
	r.Offset = int32(binary.LittleEndian.Uint32(body[2:]))
	r.Stamp = Stamp{Nanos: r.Time, Offset: r.Offset, Zoning: Zoning(flags >> zoningShift & zoningMask)}

	var texts [4][]byte
	body = cutTexts(texts[:2], body[6:])
	status, size := binary.Uvarint(body)
	body = cutTexts(texts[2:], body[size:])
	sent, size := binary.Uvarint(body)
	body = body[size:]
	r.User, r.Method, r.Request, r.Referer = texts[0], texts[1], texts[2], texts[3]
	r.Status = int64(status) + Dash
	r.Bytes = int64(sent) + Dash

	r.Addr = r.UID
	r.Host, r.Extra, r.Event, r.Device, r.Attributes = nil, nil, nil, nil, nil
	r.Received = Stamp{}
	r.Reason = 0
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
		r.Received.Nanos, r.Received.Offset, body = cutTime(body[1:])
	}
	if flags&hasReason != 0 {
		r.Reason, body = body[0], body[1:]
	}
	if flags&hasDevice != 0 {
		r.Device, body = cutText(body)
	}
	if flags&hasAttribute != 0 {
		r.Attributes, _ = cutText(body)
	}
}

// appendTexts appends each text after its length plus one. A length of zero stands for NULL.
func appendTexts(dst []byte, texts ...[]byte) []byte {
	for _, text := range texts {
		if text == nil {
			dst = append(dst, 0)
			continue
		}
		dst = binary.AppendUvarint(dst, uint64(len(text))+1)
		dst = bytesutil.Append(dst, text)
	}
	return dst
}

// cutTexts is the reverse of appendTexts. It fills texts from src.
func cutTexts(texts [][]byte, src []byte) (rest []byte) {
	at := 0
	for i := range texts {
		length, size := uint64(src[at]), 1
		if length >= 0x80 {
			length, size = binary.Uvarint(src[at:])
		}
		at += size
		if length == 0 {
			texts[i] = nil
			continue
		}
		end := at + int(length) - 1
		texts[i] = src[at:end]
		at = end
	}
	return src[at:]
}

func cutText(src []byte) (text, rest []byte) {
	var one [1][]byte
	rest = cutTexts(one[:], src)
	return one[0], rest
}

func appendTime(dst []byte, nanos int64, offset int32) []byte {
	dst = binary.AppendVarint(dst, nanos)
	return binary.AppendVarint(dst, int64(offset))
}

func cutTime(src []byte) (nanos int64, offset int32, rest []byte) {
	nanos, nanosSize := binary.Varint(src)
	seconds, offsetSize := binary.Varint(src[nanosSize:])
	return nanos, int32(seconds), src[nanosSize+offsetSize:]
}
