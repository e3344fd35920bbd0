package parquetjson

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clickmill/clickmill/internal/model"
)

// A formatter appends a value as JSON. The value is in the PLAIN encoding, without the size that a text has there.
type formatter func(text, value []byte) []byte

// formatterOf chooses by a column's physical type, and by what its annotation says that means.
func formatterOf(element *format.SchemaElement) formatter {
	typ := element.Type.V
	isInteger := typ == format.Int32 || typ == format.Int64
	isBytes := typ == format.ByteArray || typ == format.FixedLenByteArray
	switch logical := logicalTypeOf(element).(type) {
	case *format.TimestampType:
		if isInteger && logical.Unit.Value != nil {
			return timestampFormatter(logical.Unit.Value.Duration(), logical.IsAdjustedToUTC)
		}
	case *format.DateType:
		if isInteger {
			return appendDate
		}
	case *format.TimeType:
		if isInteger && logical.Unit.Value != nil {
			return timeOfDayFormatter(logical.Unit.Value.Duration())
		}
	case *format.DecimalType:
		if (isInteger || isBytes) && logical.Scale >= 0 && logical.Scale <= maxDecimalDigits {
			return decimalFormatter(int(logical.Scale), isInteger)
		}
	case *format.IntType:
		if isInteger && !logical.IsSigned {
			return appendUnsigned
		}
	case *format.UUIDType:
		if typ == format.FixedLenByteArray && element.TypeLength.V == 16 {
			return appendUUID
		}
	case *format.JsonType:
		if isBytes {
			return appendJSON
		}
	}
	switch {
	case isInteger:
		return appendSigned
	case typ == format.Float || typ == format.Double:
		return appendFloat
	case typ == format.Int96:
		return appendInt96
	default:
		return appendString
	}
}

// logicalTypeOf returns a column's annotation, or the one that stands for what an old writer has said.
func logicalTypeOf(element *format.SchemaElement) format.LogicalTypeValue {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch element.ConvertedType.V {
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: element.Scale.V}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	case deprecated.Json:
		return &format.JsonType{}
	default:
		return nil
	}
}

// unsigned reads an integer of 4 or 8 bytes.
func unsigned(value []byte) uint64 {
	if len(value) == 4 {
		return uint64(binary.LittleEndian.Uint32(value))
	}
	return binary.LittleEndian.Uint64(value)
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(unsigned(value)))
	}
	return int64(unsigned(value))
}

func appendSigned(text, value []byte) []byte   { return strconv.AppendInt(text, signed(value), 10) }
func appendUnsigned(text, value []byte) []byte { return strconv.AppendUint(text, unsigned(value), 10) }

// appendFloat writes no exponent, since ids and epoch times come as doubles too.
func appendFloat(text, value []byte) []byte {
	number := math.Float64frombits(unsigned(value))
	if len(value) == 4 {
		number = float64(math.Float32frombits(uint32(unsigned(value))))
	}
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, number, 'f', -1, 8*len(value))
}

// appendTime writes a time in ISO 8601. One that is only a reading of some clock gets no zone.
func appendTime(text []byte, t time.Time, isInstant bool) []byte {
	text = t.UTC().AppendFormat(append(text, '"'), time.RFC3339Nano)
	if !isInstant {
		text = text[:len(text)-len("Z")]
	}
	return append(text, '"')
}

func timestampFormatter(unit time.Duration, isInstant bool) formatter {
	perSecond := int64(time.Second / unit)
	return func(text, value []byte) []byte {
		count := signed(value)
		return appendTime(text, time.Unix(count/perSecond, count%perSecond*int64(unit)), isInstant)
	}
}

// appendInt96 writes the timestamps of Spark, Hive and Athena: nanoseconds since midnight, and a Julian day.
func appendInt96(text, value []byte) []byte {
	const julianDayOf1970 = 2440588
	days := signed(value[8:]) - julianDayOf1970
	return appendTime(text, time.Unix(days*model.SecondsPerDay, signed(value[:8])), true)
}

func appendDate(text, value []byte) []byte {
	return time.Unix(signed(value)*model.SecondsPerDay, 0).UTC().AppendFormat(text, `"2006-01-02"`)
}

func timeOfDayFormatter(unit time.Duration) formatter {
	return func(text, value []byte) []byte {
		return time.Unix(0, signed(value)*int64(unit)).UTC().AppendFormat(text, `"15:04:05.999999999"`)
	}
}

// maxDecimalDigits is more than any engine's decimals have. It bounds the work of writing one.
const maxDecimalDigits = 100

// decimalFormatter writes an integer, or big-endian bytes in two's complement, divided by 10 to the power of scale.
func decimalFormatter(scale int, isInteger bool) formatter {
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	var unscaled big.Int
	var number big.Rat
	return func(text, value []byte) []byte {
		switch {
		case isInteger:
			unscaled.SetInt64(signed(value))
		case len(value) == 0 || len(value) > maxDecimalDigits:
			return append(text, "null"...)
		case value[0] < 0x80:
			unscaled.SetBytes(value)
		default:
			unscaled.Sub(unscaled.SetBytes(value), new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		return append(text, number.SetFrac(&unscaled, divisor).FloatString(scale)...)
	}
}

func appendUUID(text, value []byte) []byte {
	return fmt.Appendf(text, `"%x-%x-%x-%x-%x"`, value[:4], value[4:6], value[6:8], value[8:10], value[10:])
}

// appendJSON writes a column of JSON as it is, on one line. What is no JSON becomes a string.
func appendJSON(text, value []byte) []byte {
	out := bytes.NewBuffer(text)
	if json.Compact(out, value) != nil {
		return appendString(text, value)
	}
	return out.Bytes()
}

// appendString escapes only what JSON must have escaped. Bytes that are no UTF-8 stay, as in a text log.
func appendString(text, value []byte) []byte {
	text = append(text, '"')
	start := 0
	for i, c := range value {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		text = append(text, value[start:i]...)
		if c < ' ' {
			text = fmt.Appendf(text, `\u%04x`, c)
		} else {
			text = append(text, '\\', c)
		}
		start = i + 1
	}
	text = append(text, value[start:]...)
	return append(text, '"')
}
