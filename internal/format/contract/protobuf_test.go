package contract_test

import "testing"

const proto3 = "syntax = \"proto3\";\npackage shop;\n"

func TestProtobuf(t *testing.T) {
	const order = proto3 + `import "acme/money.proto"; message Order { acme.Money total = 1; }`
	const money = `syntax = "proto3"; package acme; message Money { int64 units = 1; } message Unused { bool b = 1; }`
	checkCases(t, map[string]testCase{
		"scalars, names and comments": {
			files: fileSet{"c.proto": proto3 + `message Order {
				// The order's
				// number.
				uint64 order_id = 1;
				sint64 delta = 2 [json_name = "change"]; // In cents.
				/** Whether it is paid. */
				optional bool paid = 3;
				repeated bytes blobs = 4;
				enum State { NEW = 0; }
				State state = 5;
				oneof price { double amount = 6; Line line = 7; }
			}
			message Line { fixed32 count = 1; }`},
			columns: "orderId NUMERIC [The order's number.], change INTEGER [In cents.], paid BOOLEAN [Whether it is paid.], " +
				"blobs REPEATED BYTES, state STRING, amount FLOAT, line RECORD, line.count INTEGER",
		},
		"well-known types, maps and recursion": {
			files: fileSet{"c.proto": proto3 + `import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
				import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto";
				message Node { google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2; google.protobuf.UInt64Value size = 3;
					repeated google.protobuf.Value values = 4; map<string, int32> counts = 5; repeated Node children = 6; }`},
			columns:  "at TIMESTAMP, took STRING, size NUMERIC, values JSON, counts JSON, children JSON",
			findings: "contract_json values, contract_json counts, contract_json children",
		},
		"an import from an ancestor, in a whole directory": {
			files: fileSet{"shop/v1/order.proto": order, "acme/money.proto": money}, columns: "total RECORD, total.units INTEGER",
		},
		"import_paths": {
			files: fileSet{"order.proto": order, "vendor/acme/money.proto": money}, entries: []string{"order.proto"},
			options: `import_paths = ["vendor"]`, columns: "total RECORD, total.units INTEGER",
		},
		"missing import":   {files: fileSet{"order.proto": order}, errorText: `order.proto: line 3: cannot find "acme/money.proto"`},
		"syntax error":     {files: fileSet{"c.proto": proto3 + "message A {\n  int32 a;\n}"}, errorText: "c.proto: line 4: "},
		"several messages": {files: fileSet{"c.proto": money}, errorText: "acme.Money, acme.Unused. To select one, set root_type"},
		"root_type among several files": {
			files: fileSet{"order.proto": order, "acme/money.proto": money}, options: `root_type = "Unused"`, columns: "b BOOLEAN",
		},
		"exponential messages": {
			files:     fileSet{"c.proto": proto3 + formatChain(40, "message M%d { M%d a = 1; M%[2]d b = 2; }") + "message M40 {}"},
			errorText: "more than 100000 columns",
		},
	})
}
