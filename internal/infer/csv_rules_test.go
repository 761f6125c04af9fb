package infer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
)

func TestCSV_Dialects(t *testing.T) {
	const columns = "id INTEGER, name STRING, price FLOAT"
	rows := []string{"1|Ana|2.5", "2|Ben|"}
	checkCSVCases(t, map[string]csvCase{
		"commas": {text: "id,name,price\n1,Ana,2.5\n2,Ben,\n", columns: columns, rows: rows,
			loadOptions: `"field_delimiter":",","skip_leading_rows":1,"source_column_match":"NAME"`},
		"semicolons": {text: "id;name;price\n1;Ana;2.5\n2;Ben;\n", columns: columns, rows: rows,
			loadOptions: `"field_delimiter":";"`},
		"tabs": {text: "id\tname\tprice\n1\tAna\t2.5\n2\tBen\t\n", columns: columns, rows: rows,
			loadOptions: `"field_delimiter":"\t"`},
		"bars": {text: "id|name|price\n1|Ana|2.5\n2|Ben|\n", columns: columns, rows: rows},
		"tildes": {text: "id~name~price\n1~Ana~2.5\n2~Ben~\n", columns: columns, rows: rows,
			loadOptions: `"field_delimiter":"~"`},
		"a delimiter by option": {text: "id:name:price\n1:Ana:2.5\n2:Ben:\n", arguments: `csv = { delimiter = ":" }`, columns: columns,
			rows: rows},
		"CR LF":                    {text: "id,name,price\r\n1,Ana,2.5\r\n2,Ben,\r\n", columns: columns, rows: rows},
		"no final line terminator": {text: "id,name,price\n1,Ana,2.5\n2,Ben,", columns: columns, rows: rows},
		"carriage returns": {text: "id,name,price\r1,Ana,2.5\r2,Ben,\r", columns: columns, rows: rows, requiresConversion: true,
			findings: "needs_conversion, needs_conversion :2"},
		"doubled carriage returns": {text: "id,name,price\r\r\n1,Ana,2.5\r\r\n2,Ben,\r\r\n", columns: columns, rows: rows,
			requiresConversion: true,
			findings:           "needs_conversion, needs_conversion :2"},
		"all in quotes": {text: "\"id\",\"name\",\"price\"\n\"1\",\"Ana\",\"2.5\"\n\"2\",\"Ben\",\"\"\n", columns: columns, rows: rows},
		"single quotes": {text: "'id','name','price'\n1,'Ana',2.5\n2,'Ben',\n", columns: columns, rows: rows, loadOptions: `"quote":"'"`},
		"sep line": {text: "sep=;\nid;name;price\n1;Ana;2.5\n2;Ben;\n", columns: columns, rows: rows,
			loadOptions: `"skip_leading_rows":2`},
		"empty lines": {text: "\nid,name,price\n\n1,Ana,2.5\n\n2,Ben,\n\n", columns: columns, rows: rows},
		"trailing delimiter in every row": {text: "id,name,price,\n1,Ana,2.5,\n2,Ben,,\n", columns: columns, rows: rows,
			loadOptions: `"ignore_unknown_values":true`},
		"trailing delimiter in records": {text: "id,name,price\n1,Ana,2.5,\n2,Ben,,\n", columns: columns, rows: rows},
		"short rows": {text: "id,name,price\n1,Ana,2.5\n2,Ben\n", columns: columns, rows: rows, findings: "short_rows :3",
			loadOptions: `"allow_jagged_rows":true`},
		"non-data rows": {text: "id,name,price\n1,Ana,2.5\n,,\n# checked\n  \nid,name,price\n2,Ben,\n```\n\x1a", columns: columns, rows: rows,
			arguments: `csv = { comment_prefix = "#" }`, requiresConversion: true,
			findings: "needs_conversion :3, skipped_rows :3, skipped_rows :8"},
		"quotes in comments": {text: "// a,\"b\nid,name,price\n" + strings.Repeat("// c,\"d\n", 3) + "1,\"Ana\",2.5\n//,,\n2,Ben,\n// e,\"\n",
			arguments: `csv = { comment_prefix = "//" }`, columns: columns, rows: rows, requiresConversion: true,
			findings: "needs_conversion, needs_conversion :3, skipped_rows :3"},
		"comment prefix inside quotes": {text: "id,note\n1,\"a\n# b\"\n", arguments: `csv = { comment_prefix = "#" }`,
			columns: "id INTEGER, note STRING", rows: []string{"1|a\n# b"}},
		"comment without comment_prefix": {text: "name,n\nAna,1\n# checked\nBen,2\n", columns: "name STRING, n INTEGER",
			rows: []string{"Ana|1", "# checked|", "Ben|2"}, findings: "maybe_comment! :3, short_rows :3"},
		"MySQL escapes": {text: "id\tnote\n1\ta\\\tb\n2\tc\\\nd\n3\t\"e\\\\\n4\t\\N\n5\t\\\\N\n", arguments: `csv = { quote = "" }`,
			columns: "id INTEGER, note STRING", rows: []string{"1|a\tb", "2|c\nd", `3|"e\`, "4|", `5|\N`}, requiresConversion: true,
			findings: "needs_conversion, needs_conversion note:6"},
		"escaped delimiter after the sample": {text: "id,note\n" + strings.Repeat("1,a\n", 200) + "2,b\\,c\n",
			errorPhrases: []string{"a.csv:202", "csv.escape"}},
		"escaped delimiter by option": {text: "id,note\n" + strings.Repeat("1,a\n", 200) + "2,b\\,c\n", arguments: `csv = { escape = "\\" }`,
			columns: "id INTEGER, note STRING", rows: append(slices.Repeat([]string{"1|a"}, 200), "2|b,c"), requiresConversion: true,
			findings: "needs_conversion"},
		"backslash before a delimiter": {text: "path,n\nC:\\,1\nD:\\,2\n", columns: "path STRING, n INTEGER", rows: []string{`C:\|1`, `D:\|2`}},
		"control character": {text: "id,name\n1,a\x1bb" + strings.Repeat("c", 70) + "\n", columns: "id INTEGER, name STRING",
			loadOptions: `"preserve_ascii_control_characters":true`},
		"control character as delimiter": {text: "id\x01name\n1\x01a\tb\n", columns: "id INTEGER, name STRING",
			loadOptions: `"source_column_match":"NAME"}`},
		"one column with doubled carriage returns": {text: "n\r\r\n1\r\r\n2\r\r\n", columns: "n INTEGER", rows: []string{"1", "2"},
			requiresConversion: true,
			findings:           "needs_conversion, needs_conversion :2"},
		"one column that ends in a quoted null": {text: "n\n1\n\"\"\n\n", columns: "n INTEGER", rows: []string{"1", ""}},
		"a space after each delimiter": {text: "id, name, price\n1, \"Ana\", 2.5\n2, Ben, \n", columns: columns, rows: rows,
			requiresConversion: true,
			findings:           "needs_conversion, needs_conversion :2, renamed name:1, renamed price:1"},
		"aligned columns": {text: "id,name,price\n1, Ana  , 2.5\n2,\"Ben\",\n", columns: columns, rows: rows, requiresConversion: true,
			findings: "needs_conversion"},
		"byte order mark": {text: "\ufeffid,name,price\n1,Ana,2.5\n2,Ben,\n", columns: columns, rows: rows, requiresConversion: true,
			findings: "needs_conversion"},
		"UTF-16 export": {text: "\xff\xfe" + strings.Join(strings.Split("id\tname\tprice\r\n1\tAna\t2.5\r\n2\tBen\t\r\n", ""), "\x00") + "\x00",
			columns: columns, rows: rows, requiresConversion: true, findings: "needs_conversion"},
		"Latin-1": {text: "id,name\n1,Zo\xeb\n", arguments: `encoding = "ISO-8859-1"`, columns: "id INTEGER, name STRING",
			rows: []string{"1|Zoë"}},

		"line breaks and quotes in cells": {text: "id,note\n1,\"a,\r\n\"\"b\"\"\"\n2,\"\"\"\"\n", columns: "id INTEGER, note STRING",
			rows: []string{"1|a,\r\n\"b\"", `2|"`}, loadOptions: `"allow_quoted_newlines":true`},
		"backslashes before quotes": {text: `id,note` + "\n" + `1,"{\"a\":1,\"b\":\"C:\\\"}"` + "\n2,\"x\\\ny\"\n3,a\\b\n",
			columns: "id INTEGER, note STRING",
			rows:    []string{`1|{"a":1,"b":"C:\"}`, "2|x\ny", `3|a\b`}, requiresConversion: true, findings: "needs_conversion"},
		"backslashes by option": {text: "id,note\n" + repeatNumbered(3000, `#,"a\\b"`, "\n") + "\n" + `1,"5\""`,
			arguments: `csv = { escape = "\\" }`,
			columns:   "id INTEGER, note STRING", requiresConversion: true, findings: "needs_conversion"},
		"a backslash ends a cell": {text: "id,path\n" + `1,"C:\"` + "\n" + `2,"D:\\x\"`, columns: "id INTEGER, path STRING",
			rows: []string{`1|C:\`, `2|D:\\x\`}},
		"inches": {text: "id,size\n1,5\" pipe\n2,\"a, b\"\n", columns: "id INTEGER, size STRING",
			rows: []string{`1|5" pipe`, "2|a, b"}},
		"spaces in text": {text: "id,name\n1, Ana \n2,Ben\n", columns: "id INTEGER, name STRING", rows: []string{"1| Ana ", "2|Ben"}},
		"stray quotes in TSV": {text: "id\ttitle\n1\t\"Open\n2\t\"Hi\" she said\n3\tShut\"\n", columns: "id INTEGER, title STRING",
			rows: []string{`1|"Open`, `2|"Hi" she said`, `3|Shut"`}, loadOptions: `"quote":""`},
		"quoted cells in TSV": {text: "id\ttitle\n1\t\"a\nb\"\n2\tc\n", columns: "id INTEGER, title STRING", rows: []string{"1|a\nb", "2|c"}},
		"stray quotes beside real ones": {text: "id,name\n1,\"Big\" Joe\n2,\"a, b\"\n", columns: "id INTEGER, name STRING",
			rows: []string{`1|"Big" Joe`, "2|a, b"}, requiresConversion: true, findings: "needs_conversion, stray_quote :2"},
		"another delimiter in cells": {text: "id,tags\n1,a;b;c\n2,d;e;f\n", columns: "id INTEGER, tags STRING"},
		"apostrophes": {text: "id,name\n1,'t Hart\n2,O'Neil\n3,Jones'\n", columns: "id INTEGER, name STRING",
			rows: []string{"1|'t Hart", "2|O'Neil", "3|Jones'"}},
		"cells that start with #": {text: "ref,n\n#12,1\n#ff0000,\n", columns: "ref STRING, n INTEGER", rows: []string{"#12|1", "#ff0000|"}},
		"tildes in cells":         {text: "path\n~/a\n~/b\n", columns: "path STRING", rows: []string{"~/a", "~/b"}},
		"one column": {text: "n\n1\n\n2\n\n\n", columns: "n INTEGER", rows: []string{"1", "", "2"}, requiresConversion: true,
			findings: "needs_conversion :3"},
		"one column with a comma": {text: "price\n1,5\n22,25\n", columns: "price FLOAT", rows: []string{"1.5", "22.25"},
			requiresConversion: true, findings: "needs_conversion price:2"},
		"a zero byte": {text: "id,name\n1,a\x00b\n", columns: "id INTEGER, name STRING",
			loadOptions: `"preserve_ascii_control_characters":true`},
	})
}

func TestCSV_Headers(t *testing.T) {
	const columns = "id INTEGER, name STRING, price FLOAT"
	const table = "id,name,price\n1,Ana,2.5\n2,Ben,3\n"
	checkCSVCases(t, map[string]csvCase{
		"title": {text: "Price list\n\n" + table, columns: columns, findings: "skipped_rows :1",
			loadOptions: `"skip_leading_rows":3`},
		"title in a cell":       {text: ",,\nPrice list,,\n" + table, columns: columns, findings: "skipped_rows :2"},
		"title with a comma":    {text: "Prices, as of today\n" + table, columns: columns, findings: "skipped_rows :1"},
		"key/value lines above": {text: "Account:,12\nPrinted:,2024-01-02\n\n" + table, columns: columns, findings: "skipped_rows :1"},
		"comments":              {text: "# from the till, by hand, today\n#second\n" + table, columns: columns, findings: "skipped_rows :1"},
		"header_row": {text: "a,b,c\n\"\n" + table, arguments: `csv = { header_row = 3 }`, columns: columns,
			requiresConversion: true, findings: "needs_conversion"},
		"all text": {text: "shade,finish\nteal,matt\nochre,gloss\n", columns: "shade STRING, finish STRING",
			findings: "header_assumed! :1"},
		"all text under a title": {text: "Glazes\nshade,finish\nteal,matt\n", columns: "shade STRING, finish STRING",
			findings: "skipped_rows :1, header_assumed! :2"},
		"a number above text": {text: "shade,5\nteal,matt\n", columns: "shade STRING, 5 STRING", findings: "header_assumed! :1"},
		"only a header":       {text: "a,b\n", columns: "a STRING, b STRING", findings: "no_evidence a:1, no_evidence b:1"},
		"years":               {text: "land,2023,2024\nFR,15,2\nDE,7,31\n", columns: "land STRING, 2023 INTEGER, 2024 INTEGER"},
		"days":                {text: "land,2024-01-01\nFR,15\nDE,7\n", columns: "land STRING, 2024-01-01 INTEGER"},

		"none": {text: "1," + secret + ",2.5\n2,Ben,3\n", columns: "column_1 INTEGER, column_2 STRING, column_3 FLOAT",
			findings:    "no_header! :1",
			loadOptions: `"skip_leading_rows":0,"source_column_match":"POSITION"`},
		"none, with years": {text: secret + ",2020\nBen,2021\n", columns: "column_1 STRING, column_2 INTEGER", findings: "no_header! :1"},
		"none, with addresses": {text: "Ana," + secret + "@example.com\nBen,b@example.com\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"none, with repeats": {text: secret + ",matt\nochre,matt\n", columns: "column_1 STRING, column_2 STRING", findings: "no_header! :1"},
		"none, with a null": {text: "1,NULL\n2,5\n", arguments: `csv = { null_markers = ["NULL"] }`,
			columns: "column_1 INTEGER, column_2 INTEGER", findings: "no_header! :1"},
		"none by option, renamed": {text: secret + ",a\nBen,b\n",
			arguments: `csv = { header_row = 0 }, overrides = { column_1 = { name = "who" } }`,
			columns:   "who STRING, column_2 STRING"},
		"none, and one excluded": {text: "1,2\n3,4\n", arguments: `csv = { header_row = 0 }, overrides = { column_1 = { exclude = true } }`,
			columns: "column_2 INTEGER", rows: []string{"2", "4"}, requiresConversion: true, findings: "needs_conversion :1"},
		"none, with phone numbers": {text: secret + ",555-123-4567\nBen,555-222-4567\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"none, with ids": {text: "C-1001," + secret + "\nC-1002,Ben\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"none, with codes": {text: "A17," + secret + "\nB18,Ben\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"none, with streets": {text: secret + ",12 Main St\nBen,9 Low Rd\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"none, with one repeat": {text: secret + ",Rome,yes\nBen,Oslo,yes\n", columns: "column_1 STRING, column_2 STRING, column_3 STRING",
			findings: "no_header! :1"},
		"none, with one word": {text: secret + ",5.5,unknown\nBen,3.1,7\nCy,2.5,8\n",
			columns:  "column_1 STRING, column_2 FLOAT, column_3 STRING",
			findings: "no_header! :1, near_miss! column_3:1"},
		"table above": {text: "id,n\n1,2\n3,4\n\n" + table[:24], errorPhrases: []string{"a.csv:5", "3 cells"}},
		"none, with hosts": {text: "10.0.0.1," + secret + "\n10.0.0.2,Ben\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"none, with amounts": {text: secret + ",$12.50\nBen,$3\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1, units column_2:1"},
		"none, with a gap": {text: secret + ",,Rome\nBen,34,Oslo\n", columns: "column_1 STRING, column_2 INTEGER, column_3 STRING",
			findings: "no_header! :1"},
		"none, with JSON": {text: "a\t{\"" + secret + "\":1}\nb\t{\"n\":2}\n", columns: "column_1 STRING, column_2 STRING",
			findings: "no_header! :1"},
		"years above amounts": {text: "land,FY2023\nFR,$15\n", columns: "land STRING, FY2023 STRING",
			findings: "header_assumed! :1, units FY2023:2"},
		"balances above": {text: "What,,Sum\n" + secret + ",,5\nIn,,6\nOut,,1\n\nid,name,price,n\n1,Ana,2.5,1\n",
			columns: columns + ", n INTEGER", findings: "skipped_rows :1"},
		"horizontal rule": {text: "id,name,price\n--,----,-----\n1,Ana,2.5\n", columns: columns, rows: []string{"1|Ana|2.5"},
			requiresConversion: true, findings: "needs_conversion :2, skipped_rows :2"},
		"table with borders": {text: "+--+----+\n|id|name |\n|---|---|\n| 1|Ana  |\n+--+----+\n", columns: "id INTEGER, name STRING",
			rows: []string{"1|Ana"}, requiresConversion: true,
			findings: "needs_conversion, needs_conversion :3, skipped_rows :3, renamed name:2"},
		"none under a title": {text: secret + "\n\n1,Ana,2.5\n2,Ben,3\n", errorPhrases: []string{"a.csv:1", "csv.header_row"}},

		"duplicate and empty names": {text: ",n,N,n_2\n0,1,2,3\n", columns: "column_1 INTEGER, n INTEGER, N_3 INTEGER, n_2 INTEGER",
			rows: []string{"0|1|2|3"}, requiresConversion: true, findings: "renamed column_1:1, renamed N_3:1"},
		"illegal name": {text: "id,price (EUR)\n1,2\n", columns: "id INTEGER, price _EUR_ INTEGER", requiresConversion: true,
			findings: "renamed price _EUR_:1"},
		"groups above": {text: ",Sales,,Cost,\nshop,Q1,Q2,Q1,Q2\nA,1,2,3,4\nB,5,6,7,8\n", requiresConversion: true,
			findings: "needs_conversion, two_row_header :1",
			columns:  "shop STRING, Sales Q1 INTEGER, Sales Q2 INTEGER, Cost Q1 INTEGER, Cost Q2 INTEGER"},
		"groups beside a name": {text: "shop,Sales,\n,Q1,Q2\nA,1,2\nB,5,6\n", requiresConversion: true, findings: "needs_conversion",
			arguments: `csv = { header_row_count = 2 }`,
			columns:   "shop STRING, Sales Q1 INTEGER, Sales Q2 INTEGER"},
		"units below": {text: "id,name,price\n,,[EUR]\n1,Ana,2.5\n2,Ben,3\n", columns: columns, rows: []string{"1|Ana|2.5", "2|Ben|3"},
			requiresConversion: true, findings: "needs_conversion, two_row_header :1"},
		"a word in the first record": {text: "name,age\nAna,unknown\nBen,3\nCy,4\n", columns: "name STRING, age STRING",
			rows: []string{"Ana|unknown", "Ben|3", "Cy|4"}, findings: "maybe_header! :2, near_miss! age:2"},
		"header_row_count of 1": {text: "a,b\n[m],[s]\n1,2\n", arguments: `csv = { header_row_count = 1 }`, columns: "a STRING, b STRING",
			rows: []string{"[m]|[s]", "1|2"}},
		"header_row_count of 3": {text: "Shop,2024,,\n,Sales,,Cost\n,Q1,Q2,Q1\nA,1,2,3\n",
			arguments: `csv = { header_row = 1, header_row_count = 3 }`,
			columns:   "Shop STRING, 2024 Sales Q1 INTEGER, 2024 Sales Q2 INTEGER, Cost Q1 INTEGER", rows: []string{"A|1|2|3"},
			requiresConversion: true, findings: "needs_conversion"},
		"header_row_count below a title": {text: ",Sales,\nshop,Q1,Q2\nA,1,2\n", arguments: `csv = { header_row_count = 2 }`,
			errorPhrases: []string{"a.csv:1", "csv.header_row"}},
		"units without brackets": {text: "id,price\n,EUR\n1,2\n2,3\n", columns: "id INTEGER, price STRING",
			findings: "maybe_header! :2, near_miss! price:2"},
		"identifiers above text": {text: "first_name,City\nAna,Rome\n", columns: "first_name STRING, City STRING"},
		"unnamed last column": {text: "Name,Age,\nKim,unknown,x\nLee,3,y\nMax,4,z\n", columns: "Name STRING, Age STRING, column_3 STRING",
			requiresConversion: true,
			findings:           "maybe_header! :2, near_miss! Age:2, renamed column_3:1"},
		"key/value lines above two columns": {text: "Account:,12\nid,n\n1,2\n", columns: "id INTEGER, n INTEGER", findings: "skipped_rows :1"},
		"key/value lines of the table's width": {text: "Account,123\nCurrency,EUR\n\nDay,Amount\n2024-01-02,5\n",
			columns: "Day DATE, Amount INTEGER", findings: "skipped_rows :1"},
		"table of text above": {text: "Name,City\n" + secret + ",Rome\nLee,Oslo\n\n" + table,
			errorPhrases: []string{"a.csv:5", "csv.header_row"}},
		"one column with commas in its text": {text: "name\n" + secret + ", John\nRoe, Jane\n",
			errorPhrases: []string{"a.csv:1", "csv.delimiter"}},
		"one column with commas and another delimiter": {text: "name\nDoe, John\nRoe, Jane\n",
			arguments: `csv = { delimiter = ";", header_row = 1 }`,
			columns:   "name STRING", rows: []string{"Doe, John", "Roe, Jane"}},
		"table of one column above": {text: "Count\n1\n2\n\n" + table, errorPhrases: []string{"csv.header_row"}},
		"row names in TSV": {text: "a\tb\nx\t1\t2\ny\t3\t4\n", columns: "column_1 STRING, a INTEGER, b INTEGER",
			rows:               []string{"x|1|2", "y|3|4"},
			requiresConversion: true, findings: "needs_conversion, row_names :1, renamed column_1:1"},
	})
}

func TestCSV_Footers(t *testing.T) {
	const table, columns = "name,n\nAna,1\nBen,2\n", "name STRING, n INTEGER"
	rows := []string{"Ana|1", "Ben|2"}
	checkCSVCases(t, map[string]csvCase{
		"a count of rows": {text: table + "\n(2 rows affected)\n", columns: columns, rows: rows, requiresConversion: true,
			findings: "needs_conversion :5, skipped_rows :5"},
		"a note of two rows": {text: table + ",\n\"Note: rounded,\nso\",\n it may differ from the sum,\n,\n", columns: columns, rows: rows,
			requiresConversion: true,
			findings:           "needs_conversion :4, skipped_rows :4, skipped_rows :5"},
		"text in a typed column": {text: "id,n\n1,2\nSource: Cy,\n", columns: "id INTEGER, n INTEGER", requiresConversion: true,
			findings: "needs_conversion :3, skipped_rows :3"},
		"a paragraph": {text: "name,a,b\nAna,1,2\nBen,3,4\nNote: " + strings.Repeat("long text ", 9) + ",,\n",
			columns:            "name STRING, a INTEGER, b INTEGER",
			requiresConversion: true, findings: "needs_conversion :4, skipped_rows :4"},
		"totals in a column with an override": {text: "id,n\n1,2\nTotal,2\n", arguments: `overrides = { id = { type = "INT64" } }`,
			errorPhrases: []string{"a.csv:3", "csv.footer_rows = 1"}},
		"second table of text": {text: "name,city\nKim,Rome\n\nproduct,color\npump,red\n", columns: "name STRING, city STRING",
			requiresConversion: true, findings: "maybe_footer! :4", messages: []string{"csv.header_row = 4", "csv.footer_rows = 2"}},
		"unlabeled sum":              {text: table + ",3\n", columns: columns, requiresConversion: true, findings: "maybe_footer! :4"},
		"blank rows between records": {text: table + "\nCy,3\nDi,4\n", columns: columns},
		"long second table": {text: table + "\nitem,stock\n" + repeatNumbered(200, "§,#", "\n"), columns: "name STRING, n STRING",
			requiresConversion: true,
			findings:           "maybe_footer! :5, near_miss! n:5"},
		"second table after many records": {text: table + repeatNumbered(200, "§,#", "\n") + "\n\nitem,stock\nx,1\n",
			columns: "name STRING, n STRING", requiresConversion: true,
			findings: "maybe_footer! :205, near_miss! n:205"},
		"block after a blank row": {text: table + "\n\nMy report\nGenerated By: Cy\nAcme\n", columns: columns, rows: rows,
			requiresConversion: true,
			findings:           "needs_conversion :6, skipped_rows :6"},
		"a note between records": {text: "name,n\nNote: x,\nBen,2\n", columns: columns, rows: []string{"Note: x|", "Ben|2"}},
		"a note among sparse records": {text: table + "Note: x,\nCy,\n", columns: columns, rows: append(rows[:2:2], "Note: x|", "Cy|"),
			requiresConversion: true, findings: "maybe_footer! :4"},
		"a title with a number": {text: table + "(500 Days),\n", columns: columns, rows: append(rows[:2:2], "(500 Days)|")},
		"a sparse last record":  {text: table + "Cy,\n", columns: columns, rows: append(rows[:2:2], "Cy|")},
		"a sentence": {text: table + "* as of the last count,\n", columns: columns, requiresConversion: true,
			findings: "maybe_footer! :4"},
		"totals": {text: table + "Total,3\nSource: Cy,\n", columns: columns, rows: append(rows[:2:2], "Total|3", "Source: Cy|"),
			requiresConversion: true,
			findings:           "maybe_footer! :4", messages: []string{"csv.footer_rows = 2"}},
		"totals label at the end": {text: "name,n\nAl,1\nQ1 total,1\n", columns: "name STRING, n INTEGER", rows: []string{"Al|1", "Q1 total|1"},
			requiresConversion: true, findings: "maybe_footer! :3"},
		"totals of all": {text: "name,n\nAl,1\nAll items,1\n", columns: "name STRING, n INTEGER", rows: []string{"Al|1", "All items|1"},
			requiresConversion: true, findings: "maybe_footer! :3"},
		"footer_rows": {text: table + "Total,3\n\nx,y,z\n", arguments: `csv = { footer_rows = 2 }`, columns: columns, rows: rows,
			requiresConversion: true,
			findings:           "needs_conversion :4, skipped_rows :4"},
		"none by option": {text: table + "Total,3\nNote: x,\n", arguments: `csv = { footer_rows = 0 }`, columns: columns,
			rows: append(rows[:2:2], "Total|3", "Note: x|")},
	})
}

func TestCSV_Numbers(t *testing.T) {
	checkCSVCases(t, map[string]csvCase{
		"plain": {text: "i,f,big,b\n-7,1e3,9223372036854775808,TRUE\n0,NaN,1,false\n", columns: "i INTEGER, f FLOAT, big NUMERIC, b BOOLEAN",
			rows: []string{"-7|1000|9223372036854775808|true", "0|NaN|1|false"}, findings: "exact_number big:2"},
		"codes": {text: "zip,phone,yes\n00501,+15551234,yes\n10442,+15551235,no\n", columns: "zip STRING, phone STRING, yes STRING",
			findings: "leading_zeros zip:2, leading_zeros phone:2"},
		"decimal comma": {text: "a;b;c\n1.234,50;1.234;1,250\n-0,5;7;2\n", columns: "a FLOAT, b STRING, c FLOAT",
			rows:               []string{"1234.5|1.234|1.25", "-0.5|7|2"},
			requiresConversion: true, findings: "needs_conversion a:2, ambiguous_number! b:2, needs_conversion c:2",
			messages: []string{`"ambiguous_setting":"csv.decimal_separator"`}},
		"another column never proves thousands": {text: "a\tb\n2.5\t1,234\n", columns: "a FLOAT, b STRING", findings: "ambiguous_number! b:2"},
		"files disagree without proof": {files: []string{"a,b\n2,\"1,234\"\n", "a;b\n2,5;1,234\n"}, columns: "a FLOAT, b STRING",
			rows: []string{"2|1,234", "2.5|1,234"}, requiresConversion: true,
			findings: "needs_conversion, needs_conversion a:2, ambiguous_number! b:2"},
		"a list of ids": {text: "id,ids\n1,\"101,205\"\n", columns: "id INTEGER, ids INTEGER", requiresConversion: true,
			findings: "needs_conversion ids:2, thousands ids:2", messages: []string{`"ids" = { type = "STRING" }`}},
		"thousands": {text: "a,b\n\"1,234.50\",\"12,34,567\"\n1'000,1\u00a0000\n", columns: "a FLOAT, b INTEGER",
			rows:               []string{"1234.5|1234567", "1000|1000"},
			requiresConversion: true, findings: "needs_conversion a:2, needs_conversion b:2, thousands b:2"},
		"negatives": {text: "a\n(7.25)\n1.5-\n−2\n.5\n", columns: "a FLOAT", rows: []string{"-7.25", "-1.5", "-2", "0.5"},
			requiresConversion: true, findings: "needs_conversion a:2"},
		"part numbers": {text: "id,a,b\n1,12E3,1E+3\n2,7E10,1.5E3\n", columns: "id INTEGER, a STRING, b FLOAT",
			rows: []string{"1|12E3|1000", "2|7E10|1500"}},
		"credits": {text: "a;b\n+2 500,00;+1.5551234\n-3,10;+34.600.123\n", columns: "a FLOAT, b STRING",
			rows:               []string{"2500|+1.5551234", "-3.1|+34.600.123"},
			requiresConversion: true, findings: "needs_conversion a:2, leading_zeros b:2"},
		"convention of comma-separated files": {text: "a,b\n1.234,\"1,234\"\n", columns: "a FLOAT, b INTEGER", rows: []string{"1.234|1234"},
			requiresConversion: true, findings: "needs_conversion b:2, thousands b:2"},
		"ambiguous": {text: "a;b\n1.234;x\n", columns: "a STRING, b STRING", findings: "ambiguous_number! a:2",
			messages: []string{"csv.decimal_separator"}},
		"resolved by option": {text: "a;b\n1.234;x\n", arguments: `csv = { decimal_separator = "," }`, columns: "a INTEGER, b STRING",
			rows:               []string{"1234|x"},
			requiresConversion: true, findings: "needs_conversion a:2"},
		"not resolved by a type": {text: "a;b\n1.234;x\n", arguments: `overrides = { a = { type = "FLOAT" } }`,
			errorPhrases: []string{"a.csv:2", "csv.decimal_separator"}},
		"not resolved by text": {text: "a;b\n1.234;x\n2.345;y\n3.456;1,5\n", columns: "a STRING, b STRING", findings: "ambiguous_number! a:2"},
		"columns disagree": {text: "price;version\n1,5;1.10\n", columns: "price FLOAT, version STRING", rows: []string{"1.5|1.10"},
			requiresConversion: true,
			findings:           "needs_conversion price:2, ambiguous_number! version:2"},
		"disagreement resolved by a type": {text: "price;lat\n1,5;52.1\n", arguments: `overrides = { lat = { type = "FLOAT" } }`,
			columns: "price FLOAT, lat FLOAT",
			rows:    []string{"1.5|52.1"}, requiresConversion: true, findings: "needs_conversion price:2, needs_conversion lat:2"},
		"cells disagree":       {text: "a;b\n1.5;x\n2.5;y\n1,5;z\n", columns: "a STRING, b STRING", findings: "ambiguous_number! a:4"},
		"addresses and phones": {text: "id,ip,phone\n1,192.168.100.200,601 234 567\n", columns: "id INTEGER, ip STRING, phone STRING"},
		"footnotes and grades": {text: "a,b\n1,1\n2,2\n(1),2-\n", columns: "a STRING, b STRING", findings: "near_miss! a:4, near_miss! b:4"},
		"units": {text: "id,a,b,c\n1,$5.50,12%,3 kg\n", columns: "id INTEGER, a STRING, b STRING, c STRING",
			findings: "units a:2, units b:2, units c:2"},
		"a totals row": {text: "id,n\n1,5\n2,6\n" + secret + ",11\n", columns: "id STRING, n INTEGER", requiresConversion: true,
			findings: "maybe_footer! :4, near_miss! id:4"},
		"on_conflict": {text: "id,n\n1,5\n2,6\n3,#REF!\n", arguments: `on_conflict = "fail"`,
			errorPhrases: []string{"a.csv:4", "a.csv:2", `column "n"`}},
		"as_is_only": {text: "a;b\n1,5;2\n", arguments: `as_is_only = true`, columns: "a STRING, b INTEGER", rows: []string{"1,5|2"},
			findings: "as_is_only a:2"},
		"type change after many rows": {text: "a,b,c\n" + repeatNumbered(3000, "#,#.5,#", "\n") + "\n1.5,0.1234567890123456789,007\n",
			columns:  "a FLOAT, b BIGNUMERIC, c STRING",
			findings: "exact_number b:3002, leading_zeros c:3002"},
	})
}

func TestCSV_Dates(t *testing.T) {
	checkCSVCases(t, map[string]csvCase{
		"standard": {text: "d,t,dt,ts\n2024-02-29,09:30:00,2024-01-02 03:04:05,2024-01-02T03:04:05+01:00\n",
			columns: "d DATE, t TIME, dt DATETIME, ts TIMESTAMP"},
		"dots": {text: "d\n01.02.2024\n", columns: "d DATE", rows: []string{"2024-02-01"}, loadOptions: `"date_format":"DD.MM.YYYY"`},
		"resolved by another column": {text: "a,b\n1/2/2024,12/31/2024 9:05 PM\n", columns: "a DATE, b DATETIME",
			rows:        []string{"2024-01-02|2024-12-31T21:05:00"},
			loadOptions: `"date_format":"MM/DD/YYYY","datetime_format":"MM/DD/YYYY HH12:MI AM"`},
		"ambiguous": {text: "d\n01/02/2024\n", columns: "d STRING", findings: "ambiguous_date! d:2",
			messages: []string{"csv.date_order"}},
		"resolved by option": {text: "d\n01/02/2024\n", arguments: `csv = { date_order = "dmy" }`, columns: "d DATE",
			rows: []string{"2024-02-01"}},
		"contradicts the option": {text: "d\n12/31/2024\n", arguments: `csv = { date_order = "DMY" }`, columns: "d STRING",
			findings: "ambiguous_date! d:2"},
		"cells disagree": {text: "d\n01/02/2024\n31/01/2024\n01/31/2024\n", columns: "d STRING", findings: "ambiguous_date! d:4"},
		"two formats": {text: "a,b\n31.12.2024,2024-12-31\n", columns: "a DATE, b DATE", rows: []string{"2024-12-31|2024-12-31"},
			requiresConversion: true, findings: "needs_conversion a:2"},
		"two formats with as_is_only": {text: "a,b\n31.12.2024,2024-12-31\n", arguments: `as_is_only = true`, columns: "a STRING, b DATE",
			findings: "as_is_only a:2"},
		"two-digit years": {text: "d\n3-Nov-23\n5-May-69\n", columns: "d DATE", rows: []string{"2023-11-03", "1969-05-05"},
			requiresConversion: true,
			arguments:          `csv = { century_start = 1930 }`, findings: "needs_conversion d:2"},
		"unknown century": {text: "d\n3-Nov-55\n", columns: "d STRING", findings: "two_digit_year! d:2",
			messages: []string{`"ambiguous_setting":"csv.century_start"`}},
		"a type does not give the century": {text: "d\n3-Nov-55\n", arguments: `overrides = { d = { type = "DATE" } }`,
			errorPhrases: []string{"csv.century_start"}},
		"a year or a day first": {text: "d\n24/12/31\n", arguments: `csv = { century_start = 1950 }`, columns: "d STRING",
			findings: "ambiguous_date! d:2"},
		"month names": {text: "d\n\"March 5, 2024\"\n", columns: "d DATE", rows: []string{"2024-03-05"},
			requiresConversion: true, findings: "needs_conversion d:2"},
		"a short zone": {text: "ts\n2024-01-02 03:04:05.5+02\n", columns: "ts TIMESTAMP", rows: []string{"2024-01-02T01:04:05.500000Z"},
			requiresConversion: true,
			findings:           "needs_conversion ts:2"},
		"time_zone": {text: "ts\n31.12.2024 10:00\n", arguments: `time_zone = "Europe/Paris"`, columns: "ts TIMESTAMP",
			rows:        []string{"2024-12-31T09:00:00Z"},
			loadOptions: `"timestamp_format":"DD.MM.YYYY HH24:MI"`},
		"zeros past the sixth digit": {text: "a,b\n" +
			strings.Repeat("2024-01-02 03:04:05.1234560,03:04:05.1234560\n2024-01-02 03:04:05.0000000,03:04:05.1234567\n", 400),
			columns: "a DATETIME, b STRING", requiresConversion: true, findings: "needs_conversion a:2, too_precise b:3",
			rows: slices.Repeat([]string{"2024-01-02T03:04:05.123456|03:04:05.1234560", "2024-01-02T03:04:05|03:04:05.1234567"}, 400)},
		"from Forms, Jira, Oracle and ICU": {
			text:    "a;b;c;d\n2024/01/15 3:04:05 PM GMT+1;15/Jan/24 3:04 PM;15-JAN-2024 03.04.05.500000000 PM;Jan 15, 2024, 3:04\u202fPM\n",
			columns: "a TIMESTAMP, b DATETIME, c DATETIME, d DATETIME", requiresConversion: true, arguments: `csv = { century_start = 2000 }`,
			rows:     []string{"2024-01-15T14:04:05Z|2024-01-15T15:04:00|2024-01-15T15:04:05.500000|2024-01-15T15:04:00"},
			findings: "needs_conversion a:2, needs_conversion b:2, needs_conversion c:2, needs_conversion d:2"},
		"resolved by a late cell": {text: "d\n" + strings.Repeat("01/02/2024\n", 9000) + "01/13/2024\n", columns: "d DATE",
			loadOptions: `"date_format":"MM/DD/YYYY"`},
		"times": {text: "t\n09:30\n14:00\n", columns: "t TIME", rows: []string{"09:30:00", "14:00:00"}},
		"versions and durations": {text: "id,v,length,open\n1,1.2.10,3:45,09:00 17:00\n",
			columns: "id INTEGER, v STRING, length STRING, open STRING"},
		"invalid day":     {text: "d\n30.01.2024\n31.01.2024\n31.02.2024\n", columns: "d STRING", findings: "near_miss! d:4"},
		"dates and times": {text: "d\n2024-01-02\n2024-01-02 03:04:05\n", columns: "d STRING", findings: "mixed_times d:3"},
		"type change after many rows": {text: "a,b\n" + strings.Repeat("2024-02-28,2/28/2024\n", 3000) + "2024-02-30,2/30/2024\n",
			columns:  "a STRING, b STRING",
			findings: "near_miss! a:3002, near_miss! b:3002"},
	})
}

func TestCSV_Nulls(t *testing.T) {
	checkCSVCases(t, map[string]csvCase{
		"among numbers": {text: "n,d\n1,N/A\nNA,2024-01-02\n,\n3,\\N\n", columns: "n INTEGER, d DATE",
			rows: []string{"1|", "|2024-01-02", "3|"}, requiresConversion: true,
			findings: "needs_conversion :4, null_marker :2, skipped_rows :4", loadOptions: `"null_markers":["","N/A","NA","\\N"]`},
		"from a database": {text: "id\tname\tgone\n1\t\\N\tNULL\n2\tBen\tNULL\n", columns: "id INTEGER, name STRING, gone STRING",
			rows:     []string{"1||", "2|Ben|"},
			findings: "no_evidence gone:1"},
		"placeholders": {text: "id,n\n0,1\n" + repeatNumbered(300, "#,-", "\n"), columns: "id INTEGER, n STRING", findings: "near_miss! n:3",
			messages: []string{`"ambiguous_setting":"csv.null_markers"`}},
		"quoted database marker": {text: "id,s\n1,\\N\n2,\\N\n3,\"\\N\"\n", columns: "id INTEGER, s STRING", rows: []string{"1|", "2|", `3|\N`},
			requiresConversion: true, findings: "needs_conversion s:2"},
		"JSON null": {text: "id,j\n1,null\n2,NULL\n", arguments: `overrides = { j = { type = "JSON" } }`, columns: "id INTEGER, j JSON",
			rows: []string{"1|null", "2|"}, findings: "null_marker :3"},
		"zero dates": {text: "id,d\n1,0000-00-00\n2,2024-01-02\n", columns: "id INTEGER, d DATE", rows: []string{"1|", "2|2024-01-02"},
			findings: "null_marker :2"},
		"Namibia": {text: "land,n\nNA,1\nZA,NA\n", columns: "land STRING, n INTEGER", rows: []string{"NA|1", "ZA|"}, requiresConversion: true,
			findings: "null_marker :3, needs_conversion n:3"},
		"Namibia, late": {text: "land,n\n" + repeatNumbered(500, "§,NA", "\n") + "\nNA,1\n", columns: "land STRING, n INTEGER",
			requiresConversion: true,
			findings:           "null_marker :2, needs_conversion n:2"},
		"Namibia with as_is_only": {text: "land,n\nNA,1\nZA,NA\n", arguments: `as_is_only = true`, columns: "land STRING, n STRING",
			rows: []string{"NA|1", "ZA|NA"}, findings: "as_is_only n:3"},
		"null_markers": {text: "name,n\n-99,1\nBen,-99\nNA,2\n", arguments: `csv = { null_markers = ["-99"] }`,
			columns: "name STRING, n INTEGER",
			rows:    []string{"|1", "Ben|", "NA|2"}},
		"none": {text: "n\n1\n2\nNA\n", arguments: `csv = { null_markers = [] }`, columns: "n STRING", findings: "near_miss! n:4"},
		"text by override": {text: "id,n\n1,1\n2,NA\n", arguments: `overrides = { n = { type = "STRING" } }`, columns: "id INTEGER, n STRING",
			rows: []string{"1|1", "2|NA"}},
		"REQUIRED": {text: "id,n\n1,1\n2,\n", arguments: `overrides = { n = { mode = "REQUIRED" } }`,
			errorPhrases: []string{"a.csv:3", "REQUIRED"}},
	})
}

func TestCSV_Overrides(t *testing.T) {
	checkCSVCases(t, map[string]csvCase{
		"types that are never inferred": {text: "id,b,j,g\n1,yes,\"{\"\"a\"\":1}\",POINT(1 2)\n2,0,[],\n",
			arguments: `overrides = { b = { type = "BOOL" }, j = { type = "JSON" }, g = { type = "GEOGRAPHY" } }`,
			columns:   "id INTEGER, b BOOLEAN, j JSON, g GEOGRAPHY", rows: []string{`1|true|{"a":1}|POINT(1 2)`, "2|false|[]|"}},
		"intervals": {text: "id,i\n1,-1-2 3 -4:5:6.5\n", arguments: `overrides = { i = { type = "INTERVAL" } }`,
			columns: "id INTEGER, i INTERVAL",
			rows:    []string{"1|-1-2 3 -4:5:6.500"}},
		"contradicting sample": {text: "n\n" + repeatNumbered(300, "#", "\n") + "\n" + secret + "\n",
			arguments: `overrides = { n = { type = "INT64" } }`, errorPhrases: []string{"a.csv:302"}},
		"exclude": {text: "id,n\n1,2\n", arguments: `overrides = { id = { exclude = true } }`, columns: "n INTEGER",
			rows: []string{"2"}},
		"base_schema": {text: "b,n,d\ny,1,31.12.2024\n", columns: "d STRING, n NUMERIC, b BOOLEAN", rows: []string{"31.12.2024|1|true"},
			arguments: `base_schema = [{ name = "d", type = "STRING" }, { name = "n", type = "NUMERIC" }, { name = "b", type = "BOOL" }]`},
	})
}

func TestCSV_FilesAreUnitedByName(t *testing.T) {
	checkCSVCases(t, map[string]csvCase{
		"other order, case and columns": {files: []string{"id,n\n1,2\n", "", "N,ID,more\n2.5,3,x\n"},
			columns: "id INTEGER, n FLOAT, more STRING",
			rows:    []string{"1|2|", "3|2.5|x"}},
		"conventions per file": {files: []string{"n,d\n1.234,12/31/2024\n", "n;d\n1.234;31/12/2024\n0,5;01/02/2024\n"},
			columns: "n FLOAT, d DATE",
			rows:    []string{"1.234|2024-12-31", "1234|2024-12-31", "0.5|2024-02-01"}, requiresConversion: true,
			findings: "needs_conversion, needs_conversion n:2, needs_conversion d:2"},
		"a title in one": {files: []string{"id,n\n1,2\n", "Title\nid,n\n3,4\n"}, columns: "id INTEGER, n INTEGER",
			requiresConversion: true, findings: "needs_conversion, skipped_rows :1"},
		"a header in one": {files: []string{"who,city\nAna,Rome\n", secret + ",Oslo\nCy,Bern\n"},
			errorPhrases: []string{"b.csv:1", "a.csv:1", "csv.header_row"}},
		"nulls in one": {files: []string{"id,n\n1,NA\n", "id,n\n2,3\n"}, columns: "id INTEGER, n INTEGER",
			rows: []string{"1|", "2|3"}, findings: "null_marker :2"},
		"a marker becomes text": {files: []string{"id,n\n1,NA\n2,3\n", "id,n\n3,x\n4,y\n"}, columns: "id INTEGER, n STRING",
			rows: []string{"1|NA", "2|3", "3|x", "4|y"}},
	})
}

func TestCSV_InvalidInput(t *testing.T) {
	many := "id,name\n" + repeatNumbered(5000, "#,§", "\n") + "\n"
	checkCSVCases(t, map[string]csvCase{
		"an unclosed quote": {text: many + "1,\"" + secret + "\n2,b\n", errorPhrases: []string{"a.csv:5002", "not closed"}},
		"an unclosed quote before more": {text: "id,name\n1,\"" + secret + "\n2,\"b\"\n", arguments: `max_bad_records = 5`,
			errorPhrases: []string{"a.csv:2", "not closed"}},
		"an unclosed quote in a header": {text: "id,\"name\n1,a\n", errorPhrases: []string{"a.csv:1", "not closed"}},
		"backslashes":                   {text: many + `1,"5\""`, errorPhrases: []string{"a.csv:5002", "csv.escape"}},
		"too many cells":                {text: many + "1,a," + secret + "\n", errorPhrases: []string{"a.csv:5002", "3 cells", "2 columns"}},
		"too many cells in all":         {text: "id,name\n1,a,b\n2,c,d\n", errorPhrases: []string{"a.csv:2", "3 cells"}},
		"too many cells, skipped": {text: "id,n\n1,2\n3,4,5\n6,7\n", arguments: `max_bad_records = 1`, columns: "id INTEGER, n INTEGER",
			rows: []string{"1|2", "6|7"}, findings: "bad_record! :3"},
		"not UTF-8":                 {text: many + "1,Zo\xeb\n1,2,3\n", errorPhrases: []string{"a.csv:5002", "set encoding"}},
		"lines of carriage returns": {text: "id,n\r1,2\r3,4,5\r", errorPhrases: []string{"a.csv:3"}},
		"binary":                    {text: "\x7fELF\x02\x01\x01\x00\x00\x00\x00", errorPhrases: []string{"a.csv", "binary"}},
		"a zip archive":             {text: "PK\x03\x04\x14\x00", errorPhrases: []string{"a.csv", "extract the archive"}},
		"rows in quotes":            {text: "\"id,name,n\"\n\"1,Ana,2\"\n", errorPhrases: []string{"a.csv", "one cell in quotes"}},
		"fixed widths":              {text: "1   " + secret + "\n2   Ben\n", errorPhrases: []string{"a.csv", "csv.delimiter"}},
		"xz":                        {text: "\xFD7zXZ\x00\x00", errorPhrases: []string{"a.csv", "decompress it"}},
		"Git LFS": {text: "version https://git-lfs.github.com/spec/v1\nsize 5\n",
			errorPhrases: []string{"a.csv", "git lfs pull"}},
		"a web page":       {text: "<html><td>" + secret + "</td>\n<td>b</td>", errorPhrases: []string{"a.csv", "XML or HTML"}},
		"an SQL dump":      {text: "INSERT INTO t VALUES ('" + secret + "');\n", errorPhrases: []string{"a.csv", "SQL dump"}},
		"empty":            {text: "\n,,\n", errorPhrases: []string{"a.csv", "no records"}},
		"too many columns": {text: repeatNumbered(10_001, "c#", ",") + "\n", errorPhrases: []string{"a.csv:1", "10000 columns"}},
		"header_row past the end": {text: "a,b\n", arguments: `csv = { header_row = 3 }`,
			errorPhrases: []string{"a.csv", "csv.header_row is 3"}},
		"invalid options": {text: "a\n",
			arguments:    `csv = { delimiter = "::", quote = ",", header_row = -1, decimal_separator = ";", date_order = "x" }`,
			errorPhrases: []string{"csv.delimiter", "csv.quote", "csv.header_row", "csv.decimal_separator", "csv.date_order"}},
	})
}

func TestCSV_LongRunsOfEmptyLines(t *testing.T) {
	for _, terminator := range []string{"\n", "\r\n"} {
		empty := strings.Repeat(terminator, 3<<20)
		for text, expected := range map[string]int64{
			"n" + terminator + "1" + empty: 1, "n" + terminator + "1" + empty + "2": 3<<20 + 1,
			"a,b" + terminator + "1,2" + empty + "3,4" + empty: 2,
		} {
			result, err := infer.Run(t.Context(), newCSVFiles(text), infer.Options{})
			if err != nil || result.RecordCount != expected {
				t.Errorf("%.12q: expected %d records, got %s", text, expected, formatOutcome(result, err))
			}
		}
	}
}

func TestCSV_LineBreaksLimitEveryFileSize(t *testing.T) {
	for _, c := range []struct {
		encoding  string
		size      int64
		loadsAsIs bool
	}{{"UTF-8", 2 << 30, true}, {"UTF-8", 5 << 30, false}, {"UTF-16LE", 1 << 29, true}, {"UTF-16LE", 2 << 30, false}} {
		texts := []string{"id,note\n1,\"a\nb\"\n", "id,note\n2,c\n"}
		for i := 0; i < len(texts) && c.encoding != "UTF-8"; i++ {
			texts[i] = strings.Join(strings.Split(texts[i], ""), "\x00") + "\x00"
		}
		files := newCSVFiles(texts...)
		files[1].Size = c.size
		result, err := infer.Run(t.Context(), files, infer.Options{Encoding: c.encoding})
		if err != nil || result.LoadsAsIs != c.loadsAsIs {
			t.Errorf("%+v: got %s", c, formatOutcome(result, err))
		}
	}
}

func TestCSV_LogFileIsRejected(t *testing.T) {
	for text, cause := range map[string]string{
		"login by " + secret + "\nlogout by Ben\n":              "neither JSON nor a table",
		"Starting\n{\"user\":\"" + secret + "\",\"n\":1}\n{}\n": "invalid JSON",
	} {
		files := newCSVFiles(text)
		files[0].Name = "app.log"
		if _, err := inferWithAllWorkerCounts(t, files, infer.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, expected %q", text, err, cause)
		}
	}
}

func TestCSV_JSONLinesWithCSVExtension(t *testing.T) {
	result, err := inferWithAllWorkerCounts(t, newCSVFiles(`{"id":1,"name":"Ana"}`), infer.Options{})
	if err != nil || formatColumns(result.Schema) != "id INTEGER, name STRING" {
		t.Errorf("got %s", formatOutcome(result, err))
	}
}
