package schema

// Merge returns a schema that accepts the rows of each declared schema. Columns
// keep the order, letter case and properties of the first schema that has them.
func Merge(schemas ...Schema) Schema {
	var merged Schema
	for i, next := range schemas {
		if i == 0 {
			merged = next
		} else {
			merged = mergePair(merged, next)
		}
	}
	return merged
}

func mergePair(a, b Schema) Schema {
	inA, inB := a.Index(), b.Index()
	merged := make(Schema, 0, max(len(a), len(b)))
	for _, field := range a {
		if other := inB.Find(field.Name); other != nil {
			merged = append(merged, joinFields(field, *other))
		} else {
			merged = append(merged, field.asNullable())
		}
	}
	for _, field := range b {
		if inA.Find(field.Name) == nil {
			merged = append(merged, field.asNullable())
		}
	}
	return merged
}

func (f Field) asNullable() Field {
	if f.Mode == Required {
		f.Mode = Nullable
	}
	return f
}

func joinFields(a, b Field) Field {
	joined := b.inheritProperties(a)
	joined.Name = a.Name
	if a.Mode != b.Mode {
		joined.Mode = Nullable
	}
	switch {
	case a.IsRepeated() != b.IsRepeated():
		return joined.withType(Field{Type: JSON})
	case a.Type == Record && b.Type == Record:
		joined.Fields = mergePair(a.Fields, b.Fields)
		return joined
	case a.Type == b.Type && a.Parameters == b.Parameters:
		return joined
	}
	return joined.withType(Field{Type: Join(a.Type, b.Type), Mode: joined.Mode})
}
