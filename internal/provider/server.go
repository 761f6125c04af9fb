package provider

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

const (
	tableTypeName    = "bqschema_table"
	inferredTypeName = "bqschema_inferred"
)

// server hides the `columns` of tables and inferred schemas from the
// framework, which traverses every element of a map about twenty times per plan. The
// attribute is a function of the schema beside it, so it is set to null in requests
// and derived in responses. BenchmarkServerPlan measures the difference.
type server struct {
	tfprotov6.ProviderServer
}

// NewServer returns the provider as Terraform calls it.
func NewServer(version string) tfprotov6.ProviderServer {
	return server{providerserver.NewProtocol6(&bqschemaProvider{version: version})()}
}

func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	var attributes map[string]jsontext.Value
	if req.TypeName != tableTypeName || req.RawState == nil || json.Unmarshal(req.RawState.JSON, &attributes) != nil {
		return s.ProviderServer.UpgradeResourceState(ctx, req)
	}
	delete(attributes, "columns")
	encoded, err := json.Marshal(attributes)
	if err != nil {
		return nil, err
	}
	req.RawState.JSON = encoded
	resp, err := s.ProviderServer.UpgradeResourceState(ctx, req)
	if err != nil {
		return nil, err
	}
	return resp, columnMaps{}.restoreColumns(resp.UpgradedState, "effective_schema")
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	if req.TypeName != tableTypeName {
		return s.ProviderServer.ReadResource(ctx, req)
	}
	cache, err := removeColumns(req.CurrentState)
	if err != nil {
		return nil, err
	}
	resp, err := s.ProviderServer.ReadResource(ctx, req)
	if err != nil {
		return nil, err
	}
	return resp, cache.restoreColumns(resp.NewState, "effective_schema")
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	if req.TypeName != tableTypeName {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	cache, err := removeColumns(req.PriorState, req.ProposedNewState)
	if err != nil {
		return nil, err
	}
	resp, err := s.ProviderServer.PlanResourceChange(ctx, req)
	if err != nil {
		return nil, err
	}
	return resp, cache.restoreColumns(resp.PlannedState, "effective_schema")
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	if req.TypeName != tableTypeName {
		return s.ProviderServer.ApplyResourceChange(ctx, req)
	}
	cache, err := removeColumns(req.PriorState, req.PlannedState)
	if err != nil {
		return nil, err
	}
	resp, err := s.ProviderServer.ApplyResourceChange(ctx, req)
	if err != nil {
		return nil, err
	}
	return resp, cache.restoreColumns(resp.NewState, "effective_schema")
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp, err := s.ProviderServer.ReadDataSource(ctx, req)
	if err != nil || req.TypeName != inferredTypeName {
		return resp, err
	}
	return resp, columnMaps{}.restoreColumns(resp.State, "schema")
}

// encodedObject is an object's attributes, each still in Terraform's wire format.
type encodedObject map[string]msgpack.RawMessage

// columnMaps caches the encoded `columns` by encoded schema.
type columnMaps map[string]msgpack.RawMessage

// removeColumns sets the `columns` of tables to null, and returns them for reuse.
func removeColumns(tables ...*tfprotov6.DynamicValue) (columnMaps, error) {
	cache := columnMaps{}
	for _, table := range tables {
		err := editObject(table, func(attributes encodedObject) error {
			cache[string(attributes["effective_schema"])] = attributes["columns"]
			attributes["columns"] = msgpack.RawMessage{msgpcode.Nil}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return cache, nil
}

// restoreColumns sets an object's `columns` from the schema in the named attribute.
func (cache columnMaps) restoreColumns(object *tfprotov6.DynamicValue, from string) error {
	return editObject(object, func(attributes encodedObject) (err error) {
		attributes["columns"] = cache[string(attributes[from])]
		if attributes["columns"] == nil {
			attributes["columns"], err = deriveColumns(attributes[from])
		}
		return err
	})
}

func deriveColumns(encodedSchema msgpack.RawMessage) (msgpack.RawMessage, error) {
	if !msgpcode.IsString(encodedSchema[0]) {
		return encodedSchema, nil // null or unknown, whose encoding is the same for every type
	}
	var text string
	if err := msgpack.Unmarshal(encodedSchema, &text); err != nil {
		return nil, err
	}
	columns, err := schema.Parse(text)
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(columns.Columns())
}

// editObject rewrites an encoded object, unless it is null.
func editObject(object *tfprotov6.DynamicValue, edit func(encodedObject) error) error {
	if object == nil || len(object.MsgPack) == 0 {
		return nil
	}
	decoder := msgpack.NewDecoder(bytes.NewReader(object.MsgPack))
	count, err := decoder.DecodeMapLen()
	if err != nil || count <= 0 {
		return err
	}
	attributes := make(encodedObject, count)
	for range count {
		name, err := decoder.DecodeString()
		if err != nil {
			return err
		}
		attributes[name], err = decoder.DecodeRaw()
		if err != nil {
			return err
		}
	}
	if err := edit(attributes); err != nil {
		return err
	}
	object.MsgPack, err = msgpack.Marshal(attributes)
	return err
}
