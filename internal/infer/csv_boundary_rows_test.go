package infer_test

import "testing"

func TestCSV_SingleYearInFirstRow(t *testing.T) {
	checkCSVCases(t, map[string]csvCase{
		"is a record": {text: secret + ",2000\nfood,450\ncar,300\n", columns: "column_1 STRING, column_2 INTEGER",
			rows: []string{secret + "|2000", "food|450", "car|300"}, findings: "no_header! :1"},
		"is a record if it repeats": {text: "rent,2000,2000\nfood,450,470\n", columns: "column_1 STRING, column_2 INTEGER, column_3 INTEGER",
			rows: []string{"rent|2000|2000", "food|450|470"}, findings: "no_header! :1"},
		"is a record in a single column": {text: "2000\n450\n300\n", columns: "column_1 INTEGER",
			rows: []string{"2000", "450", "300"}, findings: "no_header! :1"},
		"is a name with header_row": {text: "land,2023\nFR,15\n", arguments: `csv = { header_row = 1 }`,
			columns: "land STRING, 2023 INTEGER"},
		"is a name beside a proven name": {text: "land,area,2023\nFR,5,15\n", columns: "land STRING, area INTEGER, 2023 INTEGER"},
		"is a name below a title": {text: "Exports\n\nland,2023\nFR,15\nDE,7\n", columns: "land STRING, 2023 INTEGER",
			findings: "skipped_rows :1"},
	})
}

func TestCSV_HeaderlessTableAboveHeader(t *testing.T) {
	const table, columns = "\nname,x,y\nc,1,2\nd,3,4\n", "name STRING, x INTEGER, y INTEGER"
	checkCSVCases(t, map[string]csvCase{
		"of numbers": {text: secret + ",5\nBo,6\nCy,7\n" + table, columns: "column_1 STRING, column_2 STRING, column_3 STRING",
			findings: "no_header! :1, maybe_footer! :5, short_rows :1, near_miss! column_2:5, near_miss! column_3:5", requiresConversion: true,
			messages: []string{"csv.header_row = 5"}},
		"of dates": {text: "Al,2024-01-01\nBo,2024-01-02\nCy,2024-01-03\n" + table, errorPhrases: []string{"csv.header_row"}},
		"not if the value types differ": {text: "Account,123\nPrinted,2024-01-02\nCurrency,EUR\n" + table, columns: columns,
			findings: "skipped_rows :1"},
		"not if the keys end in a colon": {text: "Account:,5\nBranch:,6\nYear:,7\n" + table, columns: columns, findings: "skipped_rows :1"},
	})
}

func TestCSV_TotalsLabelAsCategory(t *testing.T) {
	const table, columns = "class,district,n\nBudget,All,1\nAll,North,2\nAll,South,4\n", "class STRING, district STRING, n INTEGER"
	checkCSVCases(t, map[string]csvCase{
		"label of most records":         {text: table, columns: columns, rows: []string{"Budget|All|1", "All|North|2", "All|South|4"}},
		"another label in the last row": {text: table + "Total,,7\n", columns: columns, findings: "maybe_footer! :5", requiresConversion: true},
		"several totals rows": {text: "name,n\nAna,1\nTotal EUR,1\nTotal USD,2\nTotal GBP,3\n", columns: "name STRING, n INTEGER",
			findings: "maybe_footer! :3", requiresConversion: true},
	})
}
