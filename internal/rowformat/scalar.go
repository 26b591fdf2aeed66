package rowformat

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// parseScalar sets a boolean, number or string. Space counts only in a string.
func parseScalar(text string, v reflect.Value) error {
	if v.Kind() == reflect.String {
		v.SetString(text)
		return nil
	}
	err := parseTrimmed(strings.TrimSpace(text), v)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%.40q is out of range for %v", text, v.Kind())
	case err != nil:
		return fmt.Errorf("%.40q is not a valid %v", text, v.Kind())
	}
	return nil
}

func parseTrimmed(text string, v reflect.Value) error {
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(withoutZeroFraction(text), 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(withoutZeroFraction(text), 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(x)
		return err
	case v.CanComplex():
		z, err := strconv.ParseComplex(text, v.Type().Bits())
		v.SetComplex(z)
		return err
	}
	b, err := strconv.ParseBool(text)
	v.SetBool(b)
	return err
}

// withoutZeroFraction lets 12.0 and 12.00 be integers. In 12.000 the point may mark thousands, so that stays an error.
func withoutZeroFraction(text string) string {
	if whole, fraction, _ := strings.Cut(text, "."); fraction == "0" || fraction == "00" {
		return whole
	}
	return text
}

// appendScalar appends a boolean or a number.
func appendScalar(dst []byte, v reflect.Value) []byte {
	switch {
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(dst, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return append(dst, strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())...)
	}
	return strconv.AppendBool(dst, v.Bool())
}

// timeLayouts are the forms of ISO 8601 that databases and spreadsheets write. Seconds may have a fraction in any of them.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

// parseTime sets a time. It is in UTC unless the text has an offset, so that no result depends on the machine's zone.
func parseTime(text string, v reflect.Value) error {
	iso := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, iso, time.UTC); err == nil {
			*v.Addr().Interface().(*time.Time) = t
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time in ISO 8601, such as 2024-01-31T09:30:00Z", text)
}

// appendTime differs from [time.Time.AppendText] in that no year makes it fail.
func appendTime(dst []byte, v reflect.Value) []byte {
	t, _ := reflect.TypeAssert[time.Time](v)
	return t.AppendFormat(dst, time.RFC3339Nano)
}
