package infer_test

import (
	"strings"
	"testing"
)

func TestColumnNames(t *testing.T) {
	const keys = `{"userID": 1, "Größe (m²)": 1, "2nd-try": 1, "HTTPStatus": 1, "_id": 1}`
	checkRules(t, map[string]ruleCase{
		"flexible names stay": {records: `{"pack size": 1, "a-b": 1, "1st": 1, "größe": 1, "50%": 1, "名前": {"select": 1}}`,
			columns: "pack size INTEGER, a-b INTEGER, 1st INTEGER, größe INTEGER, 50% INTEGER, 名前 RECORD, 名前.select INTEGER"},
		"illegal at the top": {records: `{"@timestamp": 1, "a.b": 1, "": 1, "_PARTITIONTIME": 1}`, needsConversion: true,
			columns:  "_timestamp INTEGER, a_b INTEGER, _ INTEGER, f_PARTITIONTIME INTEGER",
			findings: "renamed _timestamp:1, renamed a_b:1, renamed _:1, renamed f_PARTITIONTIME:1"},
		"too long": {records: `{"` + strings.Repeat("x", 301) + `": 1}`, needsConversion: true,
			columns: strings.Repeat("x", 300) + " INTEGER", findings: "renamed " + strings.Repeat("x", 300) + ":1"},
		"illegal nested key": {records: recordsWithValues(`{"x": 1}`, `{"$ref": 1}`), columns: "a JSON", findings: "illegal_keys a:2"},
		"classic": {records: keys, arguments: `column_names = "classic"`, needsConversion: true,
			columns:  "userID INTEGER, Grosse__m2_ INTEGER, _2nd_try INTEGER, HTTPStatus INTEGER, _id INTEGER",
			findings: "renamed Grosse__m2_:1, renamed _2nd_try:1"},
		"snake_case": {records: keys, arguments: `column_names = "snake_case"`, needsConversion: true,
			columns:  "user_id INTEGER, grosse_m2 INTEGER, _2nd_try INTEGER, http_status INTEGER, _id INTEGER",
			findings: "renamed user_id:1, renamed grosse_m2:1, renamed _2nd_try:1, renamed http_status:1"},
		"nested snake_case": {records: recordsWithValues(`{"@type": 1}`), arguments: `column_names = "snake_case"`,
			columns: "a RECORD, a.type INTEGER", findings: "renamed a.type:1", needsConversion: true},
		"a change of case loads": {records: `{"Name": 1}`, arguments: `column_names = "snake_case"`, columns: "name INTEGER"},

		"two cases across records": {records: `{"Id": 1, "u": {"x": 1}} | {"ID": 2.5, "U": {"X": 2, "y": 3}}`,
			columns: "Id FLOAT, u RECORD, u.x INTEGER, u.y INTEGER", findings: "case_variants Id:2, case_variants u:2, case_variants u.x:2"},
		"two cases in one object": {records: recordsWithValues(`{"x": 1}`, `{"x": 1, "X": 2}`), columns: "a JSON",
			findings: "colliding_keys a:2"},
		"two cases in one record": {records: `{"id": 1} | {"id": 1, "ID": 2}`, errorPhrases: []string{"a.json:2", `"ID" = { name = "id_2" }`}},
		"name resolves a case collision": {records: `{"id": 1, "ID": "x"}`, arguments: `overrides = { ID = { name = "id_2" } }`,
			columns: "id INTEGER, id_2 STRING", findings: "renamed id_2:1", needsConversion: true},
		"exclude resolves a case collision": {records: `{"id": 1, "ID": "x"}`, arguments: `overrides = { ID = { exclude = true } }`,
			columns: "id INTEGER", findings: "needs_conversion id", needsConversion: true},
		"names collide once legal": {records: `{"a_b": 1} | {"a.b": 2}`, errorPhrases: []string{"a.json:2", `"a.b" = { name = "a_b_2" }`}},
		"name resolves a derived collision": {records: `{"a_b": 1} | {"a.b": "x"}`, arguments: `overrides = { "a.b" = { name = "a_b_2" } }`,
			columns: "a_b INTEGER, a_b_2 STRING", findings: "renamed a_b_2:2", needsConversion: true},

		"top-level duplicate": {records: `{"a": 1} | {"a": 1, "b": 2, "a": "s3cret"}`,
			errorPhrases: []string{`a.json:2: column "a"`, "twice"}},
		"nested duplicate": {records: recordsWithValues(`{"x": 1}`, `{"x": 1, "\u0078": 2}`), columns: "a STRING",
			findings: "duplicate_key! a:2", needsConversion: true},
		"duplicate inside JSON": {records: recordsWithValues(`[[{"x": 1, "x": 2}]]`), columns: "a STRING",
			findings: "duplicate_key! a:1", needsConversion: true},
		"duplicate accepted by an override": {records: recordsWithValues(`{"x": 1, "x": 2}`),
			arguments: `overrides = { a = { type = "JSON" } }`, columns: "a JSON", findings: "duplicate_key a:1"},
		"duplicate under as_is_only": {records: recordsWithValues(`{"x": 1, "x": 2}`), arguments: `as_is_only = true`,
			errorPhrases: []string{"a.json:1", "duplicate key"}},
	})
}

func TestUntrackedKeys(t *testing.T) {
	manyKeys := repeatNumbered(10_001, `"k#": 1`, ",")
	nest := func(object string) string { return strings.Repeat(`{"a": `, 20) + object + strings.Repeat("}", 20) }
	deepPath := strings.Repeat("a.", 14) + "a"
	var parents []string
	for depth := range 14 {
		parents = append(parents, deepPath[:2*depth+1]+" RECORD, ")
	}
	deepRecords := strings.Join(parents, "")
	hasDuplicate := func(line string, values ...string) ruleCase {
		return ruleCase{records: recordsWithValues(values...), columns: "a STRING", findings: "duplicate_key! a:" + line, needsConversion: true}
	}
	excludeSSN := formatOverrides(`"**.ssn" = { exclude = true }`)
	checkRules(t, map[string]ruleCase{
		"duplicate after the key limit":  hasDuplicate("3", "{"+manyKeys+"}", `{"x": {"x": 1}, "y": 1}`, `{"x": {"y": 1}, "\u0078": 2}`),
		"duplicate across the key limit": hasDuplicate("1", "{"+manyKeys+`, "k0": 2}`),
		"duplicate before the key limit": hasDuplicate("1", `{"x": [{"y": 1, "y": 2}]}`, "{"+manyKeys+"}"),
		"equal keys in sibling objects": {records: recordsWithValues("{"+manyKeys+"}", `{"x": [{"y": 1}, {"y": 1}], "y": {"y": 1}}`),
			columns: "a JSON", findings: "keys_are_data a:1"},
		"duplicate below the depth limit": {records: nest(`{"x": 1}`) + " | " + nest(`{"x": 1, "x": 2}`),
			columns: deepRecords + deepPath + " STRING", findings: "duplicate_key! " + deepPath + ":2", needsConversion: true},

		"exclude after the key limit": {records: `{"ssn": 1, "a": {` + manyKeys + `, "ssn": 1}}`, arguments: excludeSSN,
			errorPhrases: []string{`column "a"`, `"**.ssn" cannot protect`}},
		"policy_tags below the depth limit": {records: `{"ssn": 1} | ` + nest(`{"ssn": 1}`),
			arguments: formatOverrides(`"**.ssn" = { policy_tags = ["pii"] }`), errorPhrases: []string{"a.json:2", `"**.ssn" cannot protect`}},
		"exclude under another column": {records: `{"b": {"c": {"ssn": 1, "n": 1}}, "a": {` + manyKeys + `}}`,
			arguments: formatOverrides(`"b.*.ssn" = { exclude = true }`),
			columns:   "b RECORD, b.c RECORD, b.c.n INTEGER, a JSON", findings: "keys_are_data a:1"},
	})
}

func TestMapDetection(t *testing.T) {
	newMapCase := func(records string) ruleCase {
		return ruleCase{records: records, columns: "a JSON", findings: "keys_are_data a:1"}
	}
	rules := map[string]ruleCase{
		"numbered and rare":      newMapCase(repeatNumbered(12, `{"a": {"s3cret_#": 1}}`, " | ")),
		"numbered and recurring": newMapCase(strings.Repeat(repeatNumbered(40, `{"a": {"s3cret_#": 1}}`, " | ")+" | ", 5)),
		"many, each rare":        newMapCase(repeatNumbered(60, `{"a": {"s3cret§": {"n": 1}}}`, " | ")),
		"ids of Stripe":          newMapCase(recordsWithValues(`{"cus_NffrFeUfNV2Hib": 1}`)),
		"ids of Slack":           newMapCase(recordsWithValues(`{"U024BE7LH": 1}`)),
		"words are not ids": {records: recordsWithValues(`{"is_userSignedUpForEmail": 1, "SF_CUSTOMERNUMBER": 1}`),
			columns: "a RECORD, a.is_userSignedUpForEmail INTEGER, a.SF_CUSTOMERNUMBER INTEGER"},
		"short ids":                 newMapCase(recordsWithValues(`{"17": 1}`, `{"203": 1}`)),
		"serials in a small sample": newMapCase(recordsWithValues(`{"s3cret_123": 1, "s3cret_456": 2}`, `{"s3cret_789": 1}`)),
		"digests are not serials": {records: recordsWithValues(`{"sha256": "x", "sha384": "x", "sha512": "x"}`),
			columns: "a RECORD, a.sha256 STRING, a.sha384 STRING, a.sha512 STRING"},
		"serials at the root": {records: "{" + repeatNumbered(5, `"s3cret_10#": {"n": 1}`, ",") + "}",
			errorPhrases: []string{`record_path = "*"`}},
		"a map of maps": newMapCase(repeatNumbered(400, `{"a": {"s3cret§": {`+repeatNumbered(500, `"k#": 1`, ",")+`}}}`, " | ")),

		"many keys, each common": {records: strings.Repeat(recordsWithValues("{"+repeatNumbered(500, `"k#": 1`, ",")+"}")+" | ", 3),
			columns: "a RECORD, " + repeatNumbered(500, "a.k# INTEGER", ", ")},
		"the same few numbers": {records: recordsWithValues(`{"50": 1, "99": 2}`, `{"50": 1, "99": 3}`),
			columns: "a RECORD, a.50 INTEGER, a.99 INTEGER"},
		"names with digits": {records: recordsWithValues(`{"sha256": 1, "x86_64": 1, "ipv4To6Address": 1, "line2": 1, "customfield_10001": 1}`),
			columns: "a RECORD, a.sha256 INTEGER, a.x86_64 INTEGER, a.ipv4To6Address INTEGER, a.line2 INTEGER, a.customfield_10001 INTEGER"},
		"an event log": {records: strings.Repeat(repeatNumbered(15, `{"a": {"§_id": 1, "§_note": "x"}}`, " | ")+" | ", 2),
			columns: "a RECORD, " + repeatNumbered(15, "a.§_id INTEGER, a.§_note STRING", ", ")},
		"RECORD override disables detection": {records: recordsWithValues(`{"2024-01-31": 1}`),
			arguments: `overrides = { a = { type = "RECORD" } }`, columns: "a RECORD, a.2024-01-31 INTEGER"},

		"at the root": {records: `{"s3cret-1234567": {"n": 1}, "s3cret-7654321": {"n": 2}}`,
			errorPhrases: []string{"a.json:1", `record_path = "*"`}},
		"one address at the root": {records: `{"id": 1, "n": 2, "m": 3} | {"s3cret@example.com": 1}`,
			errorPhrases: []string{`record_path = "*"`}},
		"** does not declare keys": {records: `{"s3cret@example.com": 1}`, arguments: `overrides = { "**" = { policy_tags = ["pii"] } }`,
			errorPhrases: []string{`record_path = "*"`}},
		"an annotation is a name": {records: `{"id": 1, "n": 2, "n@odata.count": 3}`,
			columns: "id INTEGER, n INTEGER, n_odata_count INTEGER", findings: "renamed n_odata_count:1", needsConversion: true},
		"record_path reads the values": {records: `{"s3cret-1234567": {"n": 1}, "s3cret-7654321": {"n": 2}}`, arguments: `record_path = "*"`,
			columns: "n INTEGER", findings: "needs_conversion", needsConversion: true},
		"* declares keys": {records: `{"2024-01-31": 1}`, arguments: `overrides = { "*" = {} }`, columns: "2024-01-31 INTEGER"},
	}
	for _, key := range []string{
		"s3cret@example.com", "https://example.com/s3cret", "2024-01-31", "2024-W05", "31.01.2024", "10:30", "192.0.2.1", "2001:db8::1",
		"0b1f6a52-3c1d-4e8f-9a7b-5c6d7e8f9a0b", "5f3a9c1be07d4a6f8b2c9d10", "cus_Ab1Cd2Ef3Gh4Ij", "1234567", "+15550100199", "555-010-0199",
	} {
		rules["one "+key] = newMapCase(recordsWithValues(`{"total": 1, "count": 2, "` + key + `": 3}`))
	}
	checkRules(t, rules)
}
