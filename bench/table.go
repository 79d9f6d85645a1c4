package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// header starts a Markdown table. Its rows are printed as they are measured.
func header(columns ...string) {
	fmt.Println()
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func note(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

var english = message.NewPrinter(language.English)

func count[N int | int64](n N) string { return english.Sprintf("%d", n) }

// number shows three digits, or all that are before the point.
func number(x float64) string {
	decimals := 0
	if x != 0 {
		decimals = min(max(0, 2-int(math.Floor(math.Log10(math.Abs(x))))), 3)
	}
	return english.Sprintf(fmt.Sprintf("%%.%df", decimals), x)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func duration(d time.Duration) string {
	if d >= time.Second {
		return number(d.Seconds()) + " s"
	}
	return number(milliseconds(d)) + " ms"
}

func mebibytes(bytes int64) string { return count(bytes>>20) + " MiB" }

func megabytes(bytes int64) string { return number(float64(bytes)/1e6) + " MB" }

func rate(n int, d time.Duration) string { return number(float64(n) / d.Seconds()) }

func ratio[N ~int64 | float64](a, b N) string { return fmt.Sprintf("%.2fx", float64(a)/float64(b)) }
