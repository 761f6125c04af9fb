package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const (
	maxTableIDBytes      = 1024
	maxDescriptionLength = 16384
	maxLabels            = 64
	maxLabelLength       = 63
	maxClusteringColumns = 4
	maxKeyColumns        = 16
)

var (
	keyKinds = []data.Kind{
		data.BigNumeric, data.Bool, data.Date, data.Datetime, data.Int64, data.Numeric, data.String, data.Timestamp,
	}
	clusteringKinds = append([]data.Kind{data.Geography, data.Range}, keyKinds...)
)

// validateTable rejects a table that BigQuery would reject, and normalizes its schema.
func (s *store) validateTable(t *table) (err error) {
	if err := checkTableID(t.Reference.Table); err != nil {
		return err
	}
	if t.Schema.Fields, err = data.CheckSchema(t.fields()); err != nil {
		return newInvalidError("%v", err)
	}
	for _, f := range t.fields() {
		if t.Type == externalTable && !data.AllRunes(f.Name, data.IsClassicRune) {
			return newInvalidError("Invalid field name \"%s\". External tables do not support flexible column names", f.Name)
		}
	}
	for key, value := range t.ResourceTags {
		if parent, name, _ := strings.Cut(key, "/"); parent == "" || name == "" || value == "" {
			return newInvalidError("Invalid resource tag %s: the key must be namespaced, as in 123456789012/environment, and have a value", key)
		}
	}
	if t.RoundingMode != "" && !data.IsRoundingMode(t.RoundingMode) {
		return newInvalidError("Invalid value for defaultRoundingMode: %s", t.RoundingMode)
	}
	if t.isExpired() {
		return newInvalidError("The expiration time of table %s is in the past", t.Reference)
	}
	return cmp.Or(checkDescription(t.Description), checkLabels(t.Labels), t.checkPartitioning(), t.checkClustering(), s.checkKeys(t))
}

func checkTableID(id string) error {
	isValid := func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc, unicode.Pd, unicode.Zs)
	}
	if id == "" || len(id) > maxTableIDBytes || !data.AllRunes(id, isValid) {
		return newInvalidError("Invalid table ID \"%s\".", id)
	}
	return nil
}

func checkDescription(description string) error {
	if utf8.RuneCountInString(description) > maxDescriptionLength {
		return newInvalidError("The description is too long. The maximum length is %d characters.", maxDescriptionLength)
	}
	return nil
}

func checkLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return newInvalidError("Too many labels: the limit is %d", maxLabels)
	}
	isLetter := func(r rune) bool { return unicode.In(r, unicode.Ll, unicode.Lo) }
	isValid := func(text string) bool {
		return utf8.RuneCountInString(text) <= maxLabelLength &&
			data.AllRunes(text, func(r rune) bool { return isLetter(r) || unicode.IsNumber(r) || r == '_' || r == '-' })
	}
	for key, value := range labels {
		if first, _ := utf8.DecodeRuneInString(key); !isLetter(first) || !isValid(key) {
			return newInvalidError("Label key \"%s\" has invalid characters or length.", key)
		}
		if !isValid(value) {
			return newInvalidError("Label value \"%s\" has invalid characters or length.", value)
		}
	}
	return nil
}

// checkKeyColumns checks the columns of a clustering or a key.
func (t *table) checkKeyColumns(use string, names []string, limit int, kinds []data.Kind) error {
	if len(names) > limit {
		return newInvalidError("Too many %s fields: %d specified, exceeding the limit of %d.", use, len(names), limit)
	}
	var seen []int
	for _, name := range names {
		i := t.findColumn(name)
		if i < 0 {
			return newInvalidError("The field specified for %s cannot be found in the schema. It must be a top-level "+
				"field. Invalid field: %s", use, name)
		}
		if slices.Contains(seen, i) {
			return newInvalidError("Duplicate %s field: %s", use, name)
		}
		seen = append(seen, i)
		if kind := t.fields()[i].SQLType().Kind; !slices.Contains(kinds, kind) {
			return newInvalidError("Field %s has type %s, which is not supported for %s.", name, kind, use)
		}
	}
	return nil
}

func (t *table) checkClustering() error {
	return t.checkKeyColumns("clustering", t.Clustering.Fields, maxClusteringColumns, clusteringKinds)
}

func (k *foreignKey) columns() (referencing, referenced []string) {
	for _, pair := range k.Columns {
		referencing, referenced = append(referencing, pair.Referencing), append(referenced, pair.Referenced)
	}
	return referencing, referenced
}

func (s *store) checkKeys(t *table) error {
	if err := t.checkKeyColumns("primary key", t.Constraints.PrimaryKey.Columns, maxKeyColumns, keyKinds); err != nil {
		return err
	}
	for _, key := range t.Constraints.ForeignKeys {
		referencing, referenced := key.columns()
		if err := t.checkKeyColumns("foreign key", referencing, maxKeyColumns, keyKinds); err != nil {
			return err
		}
		// An existing foreign key remains valid after the referenced table is deleted.
		if t.previous != nil && slices.ContainsFunc(t.previous.Constraints.ForeignKeys, func(old foreignKey) bool {
			return old.Table == key.Table && slices.Equal(old.Columns, key.Columns)
		}) {
			continue
		}
		if key.Table == t.Reference {
			return newInvalidError("A foreign key cannot reference its own table")
		}
		other, err := s.findTable(key.Table)
		if err != nil {
			return err
		}
		primary := other.Constraints.PrimaryKey.Columns
		if len(referenced) == 0 || len(referenced) != len(primary) ||
			slices.ContainsFunc(referenced, func(name string) bool { return !hasName(primary, name) }) {
			return newInvalidError("The columns that a foreign key references must be the primary key of %s", key.Table)
		}
	}
	return nil
}

// findKeyRole returns the kind of key that a column is part of, or "".
func (t *table) findKeyRole(name string) string {
	if hasName(t.Constraints.PrimaryKey.Columns, name) {
		return "primary key"
	}
	for _, key := range t.Constraints.ForeignKeys {
		if referencing, _ := key.columns(); hasName(referencing, name) {
			return "foreign key"
		}
	}
	return ""
}

func newKeyColumnError(name string) error {
	return newInvalidError("Key column %s cannot be modified or removed. Drop the constraint first", name)
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return data.Fold(other) == data.Fold(name) })
}

// inheritDefaults gives new fields the table's collation and rounding mode, and removes
// empty policy tag lists.
func (t *table) inheritDefaults(fields []data.Field) {
	for i := range fields {
		f := &fields[i]
		switch kind := f.Kind(); {
		case kind == data.String && f.Collation == nil && t.Collation != nil && *t.Collation != "":
			f.Collation = new(*t.Collation)
		case kind == data.Numeric || kind == data.BigNumeric:
			f.RoundingMode = cmp.Or(f.RoundingMode, t.RoundingMode)
		}
		if f.PolicyTags != nil && len(f.PolicyTags.Names) == 0 {
			f.PolicyTags = nil
		}
		t.inheritDefaults(f.Fields)
	}
}

// mergeSchema returns the schema that results from sending fields to a table, as a
// patch or a load job does. The order of the sent fields is ignored.
func (t *table) mergeSchema(requested []data.Field) ([]data.Field, error) {
	requested, err := data.CheckSchema(requested)
	if err != nil {
		return nil, newInvalidError("%v", err)
	}
	if t.Type == snapshotTable && !slices.EqualFunc(t.fields(), requested, isSameColumn) {
		return nil, t.newTypeError()
	}
	if len(t.fields()) == 0 || !t.storesRows() {
		t.inheritDefaults(requested)
		return requested, nil
	}
	return t.mergeFields(t.fields(), requested, "")
}

func (t *table) newSchemaMismatch(format string, args ...any) error {
	return newInvalidError("Provided Schema does not match Table %s. "+format, append([]any{t.Reference}, args...)...)
}

func (t *table) mergeFields(current, requested []data.Field, prefix string) ([]data.Field, error) {
	merged := make([]data.Field, len(current), max(len(current), len(requested)))
	requestedIndexes, currentIndexes := data.IndexByName(requested), data.IndexByName(current)
	for i := range current {
		old := &current[i]
		j, found := requestedIndexes[data.Fold(old.Name)]
		if !found || requested[j].Name != old.Name {
			return nil, t.newSchemaMismatch("Field %s is missing in new schema", prefix+old.Name)
		}
		merged[i] = requested[j]
		if err := t.mergeField(old, &merged[i], prefix+old.Name); err != nil {
			return nil, err
		}
	}
	for _, f := range requested {
		if _, exists := currentIndexes[data.Fold(f.Name)]; exists {
			continue
		}
		if f.Mode == data.Required {
			return nil, t.newSchemaMismatch("Cannot add required fields to an existing schema. (field: %s)", prefix+f.Name)
		}
		if hasDefault(f) {
			return nil, t.newSchemaMismatch("Cannot add a field with a default value to an existing schema. (field: %s)", prefix+f.Name)
		}
		merged = append(merged, f)
	}
	t.inheritDefaults(merged[len(current):])
	return merged, nil
}

func hasDefault(f data.Field) bool {
	return f.Default != "" || slices.ContainsFunc(f.Fields, hasDefault)
}

// mergeField checks f against old, and restores the omitted properties that BigQuery retains. Where it
// is not known whether BigQuery keeps an omitted property, it is lost.
func (t *table) mergeField(old, f *data.Field, path string) (err error) {
	oldMode, mode := cmp.Or(old.Mode, data.Nullable), cmp.Or(f.Mode, data.Nullable)
	switch {
	case f.Type != old.Type || f.RangeElement != old.RangeElement:
		return t.newSchemaMismatch("Field %s has changed type from %s to %s", path, old.Type, f.Type)
	case f.MaxLength != old.MaxLength || f.Precision != old.Precision || f.Scale != old.Scale:
		return t.newSchemaMismatch("Field %s has changed type parameters", path)
	case mode != oldMode && (oldMode != data.Required || mode != data.Nullable):
		return t.newSchemaMismatch("Field %s has changed mode from %s to %s", path, oldMode, mode)
	case mode != oldMode && t.previous.findKeyRole(path) != "":
		return newKeyColumnError(path)
	case f.Collation != nil && *f.Collation != *cmp.Or(old.Collation, new("")):
		return t.newSchemaMismatch("Field %s has changed collation", path)
	}
	f.Mode = mode
	if mode == oldMode {
		f.Mode = old.Mode
	}
	f.Collation, f.RoundingMode = old.Collation, cmp.Or(f.RoundingMode, old.RoundingMode)
	if f.PolicyTags == nil || f.PolicyTags.Names == nil {
		f.PolicyTags = old.PolicyTags
	} else if len(f.PolicyTags.Names) == 0 {
		f.PolicyTags = nil
	}
	if len(f.GovernanceTags) == 0 {
		f.GovernanceTags = old.GovernanceTags
	}
	if len(old.Fields) > 0 {
		f.Fields, err = t.mergeFields(old.Fields, f.Fields, path+".")
	}
	return err
}
