package zetasql

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
)

// constant is the JSON form of a SimpleConstantProto.
type constant struct {
	Name  []string       `json:"namePath"`
	Type  *typeProto     `json:"type"`
	Value jsontext.Value `json:"value"`
}

// addConstants adds constants to the catalog. Values are encoded in wire format, so each is converted to JSON.
func (r *request) addConstants(constants []Parameter) error {
	p, err := getProcess()
	if err != nil {
		return err
	}
	parameter := p.service.Methods().ByName("EvaluateQuery").Input().Fields().ByNumber(parametersField).Message()
	for _, c := range constants {
		var e encoder
		e.writeValue(2, c.Type, c.Value)
		message, err := response{parameter, e.buf}.decode()
		if err := errors.Join(e.err, err); err != nil {
			return err
		}
		value, err := protojson.Marshal(getField(message, "value").Message().Interface())
		if err != nil {
			return err
		}
		r.Catalog.Constants = append(r.Catalog.Constants, constant{[]string{c.Name}, r.typeProto(c.Type), value})
	}
	return nil
}
