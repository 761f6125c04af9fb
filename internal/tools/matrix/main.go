// Command matrix prints the type conversion matrix as a Markdown table, for the architecture guide.
package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func main() {
	conversions := []schema.Conversion{schema.ConversionInPlace, schema.ConversionGuarded, schema.ConversionRewrite}
	fmt.Println("| From | In place | Guarded | Rewrite |\n|---|---|---|---|")
	for _, from := range schema.Types {
		cells := make([][]string, len(conversions))
		for _, to := range schema.Types {
			if column := slices.Index(conversions, from.ConversionTo(to)); column >= 0 {
				cells[column] = append(cells[column], string(to))
			}
		}
		fmt.Printf("| %s |", from)
		for _, targets := range cells {
			fmt.Printf(" %s |", strings.Join(targets, ", "))
		}
		fmt.Println()
	}
}
