package xsd

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// MaxDigits is the most digits that an integer or decimal value may have. It stops a chain of
// multiplications from growing without bound.
const MaxDigits = 20_000

// maxSmallScale is the number of decimal digits that always fit in an int64.
const maxSmallScale = 18

var powersOfTen = func() (powers [maxSmallScale + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// A numeral is the signed digits, with an optional point, at the start of a number.
type numeral struct {
	negative, point bool
	whole, fraction string
}

func cutNumeral(s string) (n numeral, rest string, ok bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		n.negative, s = s[0] == '-', s[1:]
	}
	n.whole, s = cutDigits(s)
	if s != "" && s[0] == '.' {
		n.point = true
		n.fraction, s = cutDigits(s[1:])
	}
	return n, s, n.whole != "" || n.fraction != ""
}

func parseExact(kind Kind, s string) (v Value, wellFormed bool) {
	n, rest, ok := cutNumeral(s)
	if !ok || rest != "" || n.point && kind == Integer {
		return Value{}, false
	}
	whole, fraction := strings.TrimLeft(n.whole, "0"), strings.TrimRight(n.fraction, "0")
	switch digits := len(whole) + len(fraction); {
	case digits > MaxDigits:
		return Value{}, true
	case digits > maxSmallScale:
		d := &apd.Decimal{Negative: n.negative, Exponent: -int32(len(fraction))}
		d.Coeff.SetString(whole+fraction, 10)
		return fromBig(kind, d), true
	}
	v = Value{kind: kind, n: accumulate(accumulate(0, whole), fraction), scale: int32(len(fraction))}
	if n.negative {
		v.n = -v.n
	}
	return v, true
}

func parseFloating(kind Kind, s string) Value {
	switch s {
	case "INF", "+INF":
		return newFloating(kind, math.Inf(1))
	case "-INF":
		return newFloating(kind, math.Inf(-1))
	case "NaN":
		return newFloating(kind, math.NaN())
	}
	_, rest, ok := cutNumeral(s)
	if ok && rest != "" && (rest[0] == 'e' || rest[0] == 'E') {
		var exponent numeral
		exponent, rest, ok = cutNumeral(rest[1:])
		ok = ok && !exponent.point
	}
	if !ok || rest != "" {
		return Value{}
	}
	// The only error left is overflow, where the infinity returned is the value that XSD gives.
	f, _ := strconv.ParseFloat(s, kind.bits())
	return newFloating(kind, f)
}

func (k Kind) bits() int {
	if k == Float {
		return 32
	}
	return 64
}

// fromBig takes ownership of d, whose exponent is not positive. Whatever fits in an int64 is held
// in one, so a big value is never zero.
func fromBig(kind Kind, d *apd.Decimal) Value {
	if d.Exponent < 0 {
		d.Reduce(d)
		if d.Exponent > 0 {
			d.Coeff.Mul(&d.Coeff, bigPowerOfTen(int64(d.Exponent)))
			d.Exponent = 0
		}
	}
	if d.Exponent >= -maxSmallScale {
		var signed apd.BigInt
		signed.Set(&d.Coeff)
		if d.Negative {
			signed.Neg(&signed)
		}
		if signed.IsInt64() {
			return Value{kind: kind, n: signed.Int64(), scale: -d.Exponent}
		}
	}
	if max(d.NumDigits(), -int64(d.Exponent)) > MaxDigits {
		return Value{}
	}
	return Value{kind: kind, big: d}
}

func bigPowerOfTen(exponent int64) *apd.BigInt {
	if exponent <= maxSmallScale {
		return apd.NewBigInt(powersOfTen[exponent])
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(exponent), nil)
}

// toBig returns an exact number in a form that the caller must not change.
func (v *Value) toBig() *apd.Decimal {
	if v.big != nil {
		return v.big
	}
	d := &apd.Decimal{Negative: v.n < 0, Exponent: -v.scale}
	d.Coeff.SetUint64(magnitude(v.n))
	return d
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func (v *Value) sign() int {
	if v.big != nil {
		return v.big.Sign()
	}
	return cmp.Compare(v.n, 0)
}

// Unscaled returns an Integer or Decimal as unscaled × 10^-scale with the least scale, if it fits.
func (v *Value) Unscaled() (unscaled int64, scale int, ok bool) {
	unscaled, scale = v.n, int(v.scale)
	for scale > 0 && unscaled%10 == 0 {
		unscaled, scale = unscaled/10, scale-1
	}
	return unscaled, scale, v.kind.IsExact() && v.big == nil
}

// HeapSize returns the bytes that a very long number holds outside the Value itself.
func (v *Value) HeapSize() int {
	if v.big == nil {
		return 0
	}
	return int(v.big.Size())
}

// Float64 returns the nearest float64 to a number.
func (v *Value) Float64() float64 {
	if v.kind == Float || v.kind == Double {
		return math.Float64frombits(uint64(v.n))
	}
	return v.promote(Double)
}

// promote returns a number as a Float or Double, rounded once.
func (v *Value) promote(kind Kind) float64 {
	switch {
	case !v.kind.IsExact():
		return math.Float64frombits(uint64(v.n))
	case v.big == nil:
		if f, ok := Promote(v.n, int(v.scale), kind); ok {
			return f
		}
	}
	var buf [32]byte
	f, _ := strconv.ParseFloat(string(v.appendExact(buf[:0], false)), kind.bits()) // overflow gives infinity
	return f
}

// Promote returns unscaled × 10^-scale as a Float or a Double, if one division can give that. One division of exactly
// represented operands is correctly rounded.
func Promote(unscaled int64, scale int, kind Kind) (_ float64, ok bool) {
	if kind == Double {
		return float64(unscaled) / float64(powersOfTen[scale]), magnitude(unscaled) <= 1<<53
	}
	return float64(float32(unscaled) / float32(powersOfTen[scale])), magnitude(unscaled) <= 1<<24 && scale <= 10
}

// appendExact writes no trailing zeros, except that point asks for ".0" after a whole number.
func (v *Value) appendExact(dst []byte, point bool) []byte {
	start := len(dst)
	if v.big != nil {
		dst = append(dst, v.big.Text('f')...)
	} else {
		unscaled, scale, _ := v.Unscaled()
		if unscaled < 0 {
			dst = append(dst, '-')
		}
		digits, unit := magnitude(unscaled), uint64(powersOfTen[scale])
		dst = strconv.AppendUint(dst, digits/unit, 10)
		if scale > 0 {
			dst = appendPadded(append(dst, '.'), int64(digits%unit), scale)
		}
	}
	if point && bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendPadded(dst []byte, n int64, width int) []byte {
	for ; width > 1 && n < powersOfTen[width-1]; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendScientific writes the shortest form that reads back as the same Float or Double.
func (v *Value) appendScientific(dst []byte) []byte {
	f := v.Float64()
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "INF"...)
	case math.IsInf(f, -1):
		return append(dst, "-INF"...)
	}
	var buf [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], f, 'E', -1, v.kind.bits()), []byte("E"))
	dst = append(dst, mantissa...)
	if bytes.IndexByte(mantissa, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	dst = append(dst, 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	// strconv writes a sign and at least two digits.
	return append(dst, bytes.TrimPrefix(exponent[1:], []byte("0"))...)
}
