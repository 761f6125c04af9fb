package infer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// SelectsContracts reports whether the format option makes every file a contract.
func (o Options) SelectsContracts() bool {
	return slices.ContainsFunc(ListFormats(), func(t format.Traits) bool { return t.IsContract && strings.EqualFold(t.Name, o.Format) })
}

// IsContract reports whether inference with these options reads file as a contract. It is false if the file cannot be read.
func IsContract(ctx context.Context, file source.File, options Options) bool {
	request, err := newRequest(Options{Format: options.Format, Encoding: options.Encoding, RecordPath: options.RecordPath})
	if err != nil {
		return false
	}
	stream, err := file.Stream(ctx, nil)
	if err != nil {
		return false
	}
	defer stream.Close()
	index, err := request.detectFormat(stream, &format.File{File: file})
	return err == nil && request.formats[index].Traits().IsContract
}

// detectContract returns the index of the contract format that matches with at least the confidence minimum, or -1.
func (r *Request) detectContract(stream *source.Stream, name string, minimum format.Confidence) (int, error) {
	const headGrowthFactor = 16
	for index, candidate := range r.formats {
		if !candidate.Traits().IsContract {
			continue
		}
		size, head := source.HeadSize, stream.Head()
		confidence := candidate.Detect(name, head)
		for confidence == format.Incomplete && len(head) == size && size < contract.MaxFileSize {
			size *= headGrowthFactor
			head = stream.Peek(size)
			confidence = candidate.Detect(name, head)
		}
		switch {
		case confidence == format.Ambiguous:
			return -1, diag.New("", diag.Position{}, "the file may be either a contract or JSON data").
				WithRemedy("For a contract", diag.Option("format", fmt.Sprintf("%q", candidate.Traits().Name))).
				WithRemedy("For data", diag.Option("format", `"json"`)).Err()
		case confidence >= minimum && confidence != format.Incomplete:
			return index, nil
		}
	}
	return -1, nil
}

// contractSet is the contracts of one inference.
type contractSet struct {
	runs []*contract.Run
	// columnTypes has the type of each top-level key by folded name. It is nil until compileRuns.
	columnTypes map[string]schema.Type
}

// extendHints lets a format whose cells have no types interpret them as the contracts declare, once it finishes.
func (s *contractSet) extendHints(hintKey func(string) format.KeyHint) func(string) format.KeyHint {
	return func(key string) format.KeyHint {
		hint := hintKey(key)
		if hint.Type == "" && hint.Format == nil {
			hint.Type = s.columnTypes[schema.Fold(key)]
		}
		return hint
	}
}

func (s *contractSet) compileRuns(ctx context.Context, runs []format.Run, options Options) error {
	s.columnTypes = map[string]schema.Type{}
	for _, run := range runs {
		contracts, isContract := run.(*contract.Run)
		if !isContract {
			continue
		}
		if err := contracts.Compile(ctx); err != nil {
			return err
		}
		s.runs = append(s.runs, contracts)
		maps.Copy(s.columnTypes, contracts.ListColumnTypes())
	}
	envelopeKey, _, _ := strings.Cut(options.RecordPath, ".")
	switch envelopeType, hasKey := s.columnTypes[schema.Fold(envelopeKey)]; {
	case len(s.runs) == 0 && options.RootType != "":
		return errors.New("root_type selects a type of a contract, and none of the files is one: remove it, or set format")
	case options.RecordPath != "" && hasKey && (envelopeType == "" || envelopeType == schema.Record):
		return diag.New("", diag.Position{}, "the contract describes the envelope, since it has the key %q of record_path", envelopeKey).
			WithRemedy("To select the type of the records", diag.Option("root_type", "")).Err()
	}
	return nil
}

func (s *contractSet) addTo(samples *profile.Node, profileAgain func(profile.PathHints) *profile.Node) {
	for _, run := range s.runs {
		run.AddTo(samples, profileAgain)
	}
}
