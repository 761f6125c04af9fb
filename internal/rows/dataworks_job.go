package rows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/jsonc"
)

// jobFile is one step, or a complete job with its steps under "steps".
type jobFile struct {
	StepType  string         `json:"stepType"`
	Category  string         `json:"category"`
	Parameter jsontext.Value `json:"parameter"`

	Steps   []jobFile `json:"steps"`
	Setting struct {
		Speed struct {
			Concurrent jsontext.Value `json:"concurrent"` // a number, in quotes or not
		} `json:"speed"`
	} `json:"setting"`
}

type readerParameters struct {
	Datasource string     `json:"datasource"`
	Dataset    string     `json:"dataSet"`
	Table      string     `json:"table"`
	Column     stringList `json:"column"`
	Where      string     `json:"where"`
	Partition  stringList `json:"partition"`
	SplitPk    string     `json:"splitPk"`

	Other map[string]jsontext.Value `json:",embed"`
}

// stringList is a list of strings, or one string. DataWorks leaves blank entries
// for empty form fields.
type stringList []string

func (l *stringList) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	err := json.Unmarshal(text, (*[]string)(l))
	*l = slices.DeleteFunc(*l, isBlank)
	return err
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// ParseJob reads the BigQuery Reader step of Alibaba DataWorks, alone or in a
// complete job, into request. It does not expand variables, and returns the names of
// the step's unused parameters. The JSON may contain comments.
func ParseJob(text []byte, request Request) (_ Request, unused []string, err error) {
	text = jsonc.ToJSON(text)
	var file jobFile
	if err := json.Unmarshal(text, &file, json.MatchCaseInsensitiveNames(true)); err != nil {
		return request, nil, describeJobError(text, "", err)
	}
	steps := slices.DeleteFunc(append(file.Steps, file), func(step jobFile) bool {
		return !strings.EqualFold(step.StepType, "bigquery") || step.Category != "" && !strings.EqualFold(step.Category, "reader")
	})
	if len(steps) != 1 {
		return request, nil, fmt.Errorf(`expected one step with "stepType": "bigquery" and "category": "reader", found %d`, len(steps))
	}

	var p readerParameters
	if parameter := steps[0].Parameter; parameter != nil {
		if err := json.Unmarshal(parameter, &p, json.MatchCaseInsensitiveNames(true)); err != nil {
			return request, nil, describeJobError(parameter, "/parameter", err)
		}
	}
	var missing []string
	for name, absent := range map[string]bool{
		"datasource": isBlank(p.Datasource), "dataSet": isBlank(p.Dataset), "table": isBlank(p.Table), "column": len(p.Column) == 0,
	} {
		if absent {
			missing = append(missing, strconv.Quote(name))
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return request, nil, fmt.Errorf(`the step's "parameter" is missing %s`, strings.Join(missing, ", "))
	}

	concurrent, _ := strconv.Atoi(strings.Trim(string(file.Setting.Speed.Concurrent), `"`))
	request.ShardCount = cmp.Or(request.ShardCount, min(concurrent, MaxShardCount))
	request.Dataset, request.Table = strings.TrimSpace(p.Dataset), strings.TrimSpace(p.Table)
	request.SplitBy = strings.TrimSpace(p.SplitPk)
	request.Columns, request.Where, request.Partitions = p.Column, p.Where, p.Partition
	return request, slices.Sorted(maps.Keys(p.Other)), nil
}

// describeJobError describes an error in decoding text, whose JSON pointer in the file is pointer.
func describeJobError(text []byte, pointer string, err error) error {
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(syntaxErr, jsontext.ErrDuplicateName) {
			return fmt.Errorf("%s%s is a duplicate key", pointer, syntaxErr.JSONPointer)
		}
		line := 1 + bytes.Count(text[:min(syntaxErr.ByteOffset, int64(len(text)))], []byte("\n"))
		return fmt.Errorf("line %d is not valid JSON: %w", line, syntaxErr.Err)
	}
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok && pointer+string(typeErr.JSONPointer) != "" {
		return fmt.Errorf("%s%s has the wrong type: column and partition are lists of strings, the other parameters are strings",
			pointer, typeErr.JSONPointer)
	}
	return errors.New("expected a JSON object: a DataWorks job or its reader step")
}
