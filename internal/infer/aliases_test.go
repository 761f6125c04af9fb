package infer_test

import "testing"

func TestAliases(t *testing.T) {
	invoice := formatOverrides(`"Invoice No" = { aliases = ["Invoice Number", "inv.no"] }`)
	nested := formatOverrides(`"**.id" = { aliases = ["uid"] }`)
	checkRules(t, map[string]ruleCase{
		"keys are merged": {
			files: []string{`{"Invoice No": 1}`, `{"invoice number": 2.5}`, `{"inv.no": 3}`}, arguments: invoice,
			columns: "Invoice No FLOAT", findings: "renamed Invoice No:1", needsConversion: true,
		},
		"only an alias occurs": {
			records: `{"Invoice Number": 1}`, arguments: invoice, columns: "Invoice No INTEGER", findings: "renamed Invoice No:1",
			needsConversion: true,
		},
		"no alias occurs": {records: `{"Invoice No": 1}`, arguments: invoice, columns: "Invoice No INTEGER"},
		"no key occurs":   {records: `{"a": 1}`, arguments: invoice, errorPhrases: []string{"matches no column"}},
		"record with both": {
			records: `{"Invoice No": 1} | {"Invoice Number": 2} | {"Invoice No": 3, "Invoice Number": null}`, arguments: invoice,
			errorPhrases: []string{`a.json:3: column "Invoice No"`, `both "Invoice No" and "Invoice Number"`},
		},
		"record with two aliases": {records: `{"inv.no": 1, "Invoice Number": 2}`, arguments: invoice,
			errorPhrases: []string{"a.json:1", "has both"}},
		"elements of one array": {
			records: recordsWithValues(`[{"id": 1}, {"uid": 2}]`, "[]"), arguments: nested,
			columns: "a REPEATED RECORD, a.id INTEGER", findings: "renamed a.id:1", needsConversion: true,
		},
		"nested object with both": {
			records: recordsWithValues(`{"uid": 1}`, `{"uid": 1, "id": 2}`), arguments: nested, errorPhrases: []string{`a.json:2: column "a.id"`},
		},
		"alias applies only in the same parent": {
			records: `{"uid": 1, "a": {"uid": 1}}`, arguments: formatOverrides(`"a.id" = { aliases = ["uid"] }`),
			columns: "uid INTEGER, a RECORD, a.id INTEGER", findings: "renamed a.id:1", needsConversion: true,
		},
		"records are merged with their overrides": {
			records: `{"customer": {"id": 1}} | {"client": {"uid": 2, "ssn": 3}}`,
			arguments: formatOverrides(`customer = { aliases = ["client"] }, "customer.id" = { type = "STRING", aliases = ["uid"] }, ` +
				`"client.ssn" = { exclude = true }`),
			columns: "customer RECORD, customer.id STRING", findings: "renamed customer:2, renamed customer.id:2", needsConversion: true,
		},
		"name, format and mode apply to aliases": {
			records:   `{"day": "31.01.2024"} | {"tag": "01.02.2024"}`,
			arguments: formatOverrides(`day = { name = "booked", format = "%d.%m.%Y", mode = "REQUIRED", aliases = ["tag"] }`),
			columns:   "booked REQUIRED DATE", findings: "renamed booked:1, needs_conversion booked:1", needsConversion: true,
		},
		"glob on the column's name covers its alias": {
			records: `{"contact": "x"}`, arguments: formatOverrides(`email = { aliases = ["contact"] }, "*mail*" = { policy_tags = ["pii"] }`),
			columns: "email STRING", findings: "renamed email:1", needsConversion: true, messagePhrases: []string{`"names":["pii"]`},
		},
		"alias resolves a derived collision": {
			records: `{"a_b": 1} | {"a.b": 2}`, arguments: formatOverrides(`a_b = { aliases = ["a.b"] }`),
			columns: "a_b INTEGER", findings: "renamed a_b:2", needsConversion: true,
		},
		"alias maps to a base column": {
			records: `{"b": 1}`, arguments: requiredColumn + ", " + formatOverrides(`a = { aliases = ["b"] }`),
			columns: "a REQUIRED INTEGER", findings: "renamed a:1", needsConversion: true,
		},
		"alias of two columns": {
			records: `{"c": 1}`, arguments: formatOverrides(`a = { aliases = ["c"] }, b = { aliases = ["c"] }`),
			errorPhrases: []string{`"a" and "b"`},
		},
		"path with a dotted key": {
			records: `{"a.b": 1} | {"c": 1}`, arguments: formatOverrides(`"a.b" = { aliases = ["c"] }`),
			errorPhrases: []string{`"a_b" = { aliases`},
		},
	})
}

func TestAliases_Suggestion(t *testing.T) {
	newCase := func(earlier, later string, isSuggested bool) ruleCase {
		r := ruleCase{files: []string{`{"` + earlier + `": 1}`, `{"` + later + `": 2}`}, columns: earlier + " INTEGER, " + later + " INTEGER"}
		if isSuggested {
			r.findings, r.messagePhrases = "possible_alias! "+later+":1", []string{`"` + earlier + `" = { aliases = ["` + later + `"] }`}
		}
		return r
	}
	checkRules(t, map[string]ruleCase{
		"No and Number":    newCase("Invoice No", "Invoice Number", true),
		"naming style":     newCase("customer_id", "customerId", true),
		"abbreviation":     newCase("Quantity", "Qty", true),
		"added word":       newCase("amount", "amount_eur", true),
		"typo":             newCase("streeet", "street", true),
		"different words":  newCase("order_id", "order_date", false),
		"different digits": newCase("revenue_2023", "revenue_2024", false),
		"both in a record": {files: []string{`{"qty": 1}`, `{"qty": 1, "quantity": 1}`}, columns: "qty INTEGER, quantity INTEGER"},
		"same file":        {files: []string{"{\"qty\": 1}\n{\"quantity\": 1}", `{"qty": 1}`}, columns: "qty INTEGER, quantity INTEGER"},
		"nested": {
			files:   []string{`{"a": {"qty": 1}}`, `{"a": {"quantity": 1}}`},
			columns: "a RECORD, a.qty INTEGER, a.quantity INTEGER", findings: "possible_alias! a.quantity:1",
			messagePhrases: []string{`"a.qty" = { aliases`},
		},
		"base column": {
			records: `{"a_eur": 1}`, arguments: formatBaseSchema("INTEGER"), columns: "a INTEGER, a_eur INTEGER",
			findings: "possible_alias! a_eur:1",
		},
	})
}
