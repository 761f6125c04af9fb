package diag

// Code identifies a kind of finding. Codes do not change between releases.
type Code string

// The codes that do not belong to one file format. The inference guide explains each.
const (
	AsIsOnly        Code = "as_is_only"
	BadRecord       Code = "bad_record"
	BaseTypeChanged Code = "base_type_changed"
	CaseVariants    Code = "case_variants"
	CollidingKeys   Code = "colliding_keys"
	DateFormat      Code = "date_spelling"
	DuplicateKey    Code = "duplicate_key"
	EmptyObject     Code = "empty_object"
	Envelope        Code = "envelope"
	ExactNumber     Code = "exact_number"
	Flattened       Code = "flattened"
	IllegalKeys     Code = "illegal_keys"
	JSONRounds      Code = "json_rounds"
	KeysAreData     Code = "keys_are_data"
	MixedShapes     Code = "mixed_shapes"
	MixedTimes      Code = "mixed_times"
	MixedTypes      Code = "mixed_types"
	NearMiss        Code = "near_miss"
	NeedsConversion Code = "needs_conversion"
	NestedArrays    Code = "nested_arrays"
	NoEvidence      Code = "no_evidence"
	NullElements    Code = "null_elements"
	PossibleAlias   Code = "possible_alias"
	Relaxed         Code = "relaxed"
	Renamed         Code = "renamed"
	TooDeep         Code = "too_deep"
	TooManyColumns  Code = "too_many_columns"
	TooPrecise      Code = "too_precise"
)
