package profile

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// MaxClassifiedTexts is the number of plain texts at a path after which further strings are counted as plain text without classification.
const MaxClassifiedTexts = 100

// ClassCount counts the values of one class.
//
// Scanners count a value that adds no information under any earlier class of its kind. So the count of a kind is exact,
// as is the first value that rules out a type, but the distribution of a kind over classes depends on reading order.
type ClassCount = Bucket[value.Class]

// Maximum is the largest value of some measure, and the first position that has it.
type Maximum struct {
	Value    int
	Position Position
}

// Update raises the maximum to value.
func (m *Maximum) Update(value int, at LazyPosition) {
	if value > m.Value {
		*m = Maximum{value, at.Resolve()}
	}
}

// Merge keeps the larger maximum or, if they are equal, the earlier one.
func (m *Maximum) Merge(other Maximum) {
	if other.Value > m.Value || other.Value == m.Value && other.Position.Compare(m.Position) < 0 {
		*m = other
	}
}

// Values is the profile of the values at one path, without the paths below it.
type Values struct {
	ClassCounts Histogram[value.Class]
	// Digits, Scale and Length are the maximum schema.Size.
	Digits, Scale, Length Maximum
	// NumberSize is the maximum size of unquoted numbers. Quoted numbers are not always classified.
	NumberSize schema.Size
	// DateFormats are the formats that every string matches.
	DateFormats temporal.FormatSet
	// ContractTypes are the column types that contracts declare for the path.
	ContractTypes value.TypeSet

	format *temporal.Format
	// isPlainText is set once more than MaxClassifiedTexts plain texts have ruled out every other type.
	isPlainText bool
}

// Format is the date format that the hints request the values to be matched against, or nil.
func (v *Values) Format() *temporal.Format { return v.format }

// Add counts values of one class and returns the count of that class.
func (v *Values) Add(class value.Class, count int64, at LazyPosition) int64 {
	return v.ClassCounts.Add(class, count, at).Count
}

// AddCount counts values that add no information about their kind.
func (v *Values) AddCount(kind value.Kind, count int64) {
	for i := range v.ClassCounts {
		if existing := &v.ClassCounts[i]; existing.Class.Kind == kind && (kind != value.Text || existing.Class == value.TextClass) {
			existing.Count += count
			return
		}
	}
}

// AddSize updates the maximum size.
func (v *Values) AddSize(size schema.Size, at LazyPosition) {
	v.Digits.Update(size.Digits, at)
	v.Scale.Update(size.Scale, at)
	v.Length.Update(size.Length, at)
}

// AddNumber counts a JSON number, given parsed and as text, and returns its class and size.
func (n *Node) AddNumber(number *value.Number, text []byte, at LazyPosition) (value.Class, schema.Size) {
	class, size := number.Classify()
	if n.format != nil {
		_, class.MatchesFormat = n.format.Parse(text)
	}
	n.Add(class, 1, at)
	n.AddSize(size, at)
	n.NumberSize = n.NumberSize.Max(size)
	if class.LoadableTypes&value.InJSON == 0 {
		for node := n; node != nil && !node.FirstRoundedNumber.IsSet(); node = node.parent {
			node.FirstRoundedNumber = at.Resolve()
		}
	}
	return class, size
}

// AddString counts the content of a JSON string with the given length in characters, and returns its class and size.
// Once IsPlainText is true, it does not read the content.
func (v *Values) AddString(text []byte, length int, at LazyPosition) (value.Class, schema.Size) {
	class, size := value.TextClass, schema.Size{}
	if !v.isPlainText {
		class, size = value.ClassifyString(text)
		if v.format != nil || class.Kind != value.Text && class.Kind != value.TooPrecise {
			v.DateFormats = temporal.NoFormats
		} else if v.DateFormats != temporal.NoFormats {
			v.DateFormats = v.DateFormats.Narrow(text)
		}
		if v.format != nil {
			_, class.MatchesFormat = v.format.Parse(text)
		}
	}
	size.Length = length
	v.AddSize(size, at)
	classCount := v.Add(class, 1, at)
	if classCount > MaxClassifiedTexts && class == value.TextClass && v.DateFormats == temporal.NoFormats {
		v.isPlainText = true
	}
	return class, size
}

// IsPlainText reports whether further strings can change only the count and the length.
func (v *Values) IsPlainText() bool { return v.isPlainText }

func (v *Values) mergeValues(other *Values) {
	v.ClassCounts.Merge(other.ClassCounts...)
	v.Digits.Merge(other.Digits)
	v.Scale.Merge(other.Scale)
	v.Length.Merge(other.Length)
	v.NumberSize = v.NumberSize.Max(other.NumberSize)
	v.ContractTypes |= other.ContractTypes
	v.DateFormats = v.DateFormats.Intersect(other.DateFormats)
}

// Count returns the number of values whose class matches.
func (v *Values) Count(matches func(value.Class) bool) int64 { return v.ClassCounts.Count(matches) }

// FindFirst returns the matching class that occurs first. Its First is unset if there is none.
func (v *Values) FindFirst(matches func(value.Class) bool) ClassCount {
	return v.ClassCounts.FindFirst(matches)
}
