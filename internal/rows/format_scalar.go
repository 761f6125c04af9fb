package rows

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
)

// These functions format Arrow's binary values as the REST API does. They run once per cell, so they avoid fmt and time.Format.

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 24 * 60 * 60
	microsPerDay    = secondsPerDay * microsPerSecond
)

// appendFloat writes the shortest digits that identify number, in the notation of Java: 1.0, 0.25, 1.0E7.
func appendFloat(out []byte, number float64) []byte {
	start, magnitude := len(out), math.Abs(number)
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return append(out, formatNonFinite(strconv.AppendFloat(nil, number, 'g', -1, 64))...)
	case number == 0 || 1e-3 <= magnitude && magnitude < 1e7:
		return appendMissingFraction(strconv.AppendFloat(out, number, 'f', -1, 64), start)
	}
	out = strconv.AppendFloat(out, number, 'E', -1, 64)
	end := bytes.LastIndexByte(out, 'E')
	exponent, _ := strconv.Atoi(string(out[end+1:]))
	return strconv.AppendInt(append(appendMissingFraction(out[:end], start), 'E'), int64(exponent), 10)
}

func appendMissingFraction(out []byte, start int) []byte {
	if bytes.IndexByte(out[start:], '.') < 0 {
		return append(out, ".0"...)
	}
	return out
}

// insertDecimalPoint divides the integer out[start:] by 10^scale, and leaves no trailing zero in the fraction.
func insertDecimalPoint(out []byte, start, scale int) []byte {
	if out[start] == '-' {
		start++
	}
	if out[start] == '0' {
		return out
	}
	for scale > 0 && out[len(out)-1] == '0' {
		out, scale = out[:len(out)-1], scale-1
	}
	if scale == 0 {
		return out
	}
	for len(out)-start <= scale {
		out = slices.Insert(out, start, '0')
	}
	point := len(out) - scale
	out = append(out, 0)
	copy(out[point+1:], out[point:])
	out[point] = '.'
	return out
}

func appendTwoDigits(out []byte, number uint32) []byte {
	return append(out, byte('0'+number/10), byte('0'+number%10))
}

func appendDate(out []byte, daysSinceEpoch int64) []byte {
	year, month, day := time.Unix(daysSinceEpoch*secondsPerDay, 0).UTC().Date()
	out = appendTwoDigits(appendTwoDigits(out, uint32(year)/100), uint32(year)%100)
	out = appendTwoDigits(append(out, '-'), uint32(month))
	return appendTwoDigits(append(out, '-'), uint32(day))
}

// appendTimeOfDay writes six fraction digits, or none.
func appendTimeOfDay(out []byte, micros int64) []byte {
	seconds, fraction := uint32(micros/microsPerSecond), uint32(micros%microsPerSecond)
	out = appendTwoDigits(out, seconds/3600)
	out = appendTwoDigits(append(out, ':'), seconds/60%60)
	out = appendTwoDigits(append(out, ':'), seconds%60)
	if fraction == 0 {
		return out
	}
	return appendTwoDigits(appendTwoDigits(appendTwoDigits(append(out, '.'), fraction/10_000), fraction/100%100), fraction%100)
}

func appendDateTime(out []byte, microsSinceEpoch int64) []byte {
	days, micros := microsSinceEpoch/microsPerDay, microsSinceEpoch%microsPerDay
	if micros < 0 {
		days, micros = days-1, micros+microsPerDay
	}
	return appendTimeOfDay(append(appendDate(out, days), 'T'), micros)
}

// appendUnixMicros writes RFC 3339, which BigQuery loads and Terraform's time functions read.
func appendUnixMicros(out []byte, micros int64) []byte {
	out = appendDateTime(out, micros)
	if micros%microsPerSecond != 0 {
		out = bytes.TrimRight(out, "0")
	}
	return append(out, 'Z')
}
