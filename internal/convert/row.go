package convert

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

func (r *rewriter) WriteRow(cells []format.Cell, inFile []bool) (err error) {
	start := len(r.out)
	r.out = append(r.out, '{')
	for i, c := range r.conversion.root.fields {
		cell := &cells[i]
		if cell.Kind == value.Null {
			switch {
			case c.isRequired && (inFile[i] || c.isMandatory()):
				return c.newMissingValueError()
			case inFile[i] && c.typeSet != value.InJSON:
				r.out = append(append(r.out, c.label...), "null,"...)
			}
			continue
		}
		r.out = append(r.out, c.label...)
		switch {
		case c.isRepeated || c.typeSet == value.InRecord:
			err = c.newMismatchError()
		case isCanonicalNumber(c, cell):
			r.out = append(r.out, cell.Text...)
		case cell.Kind == value.Object:
			r.text = cell.Text
			_, err = r.writeValue(c, 0)
		default:
			err = r.writeScalar(c, cell.Text)
		}
		if err != nil {
			return err
		}
		r.out = append(r.out, ',')
	}
	r.closeContainer('}')
	return r.endRecord(start)
}

// isCanonicalNumber avoids a second parse of common numbers, which the format has parsed already.
func isCanonicalNumber(c *column, cell *format.Cell) bool {
	if cell.Kind == value.Integer && c.typeSet&(value.InInteger|value.InFloat) != 0 {
		return len(cell.Text) <= value.SafeDoubleDigits && string(cell.Text) != "-0"
	}
	return cell.Kind == value.Decimal && c.typeSet == value.InFloat
}
