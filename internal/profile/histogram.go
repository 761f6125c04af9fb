package profile

// Bucket counts the values of one class.
type Bucket[Class comparable] struct {
	Class Class
	Count int64
	First Position
}

// Histogram counts values by class. It has few buckets, in no particular order.
type Histogram[Class comparable] []Bucket[Class]

// Add counts values of one class, which follow all counted ones in reading order, and returns the bucket.
func (h *Histogram[Class]) Add(class Class, count int64, at LazyPosition) *Bucket[Class] {
	for i := range *h {
		if bucket := &(*h)[i]; bucket.Class == class {
			bucket.Count += count
			return bucket
		}
	}
	*h = append(*h, Bucket[Class]{class, count, at.Resolve()})
	return &(*h)[len(*h)-1]
}

// Merge adds buckets from any position.
func (h *Histogram[Class]) Merge(buckets ...Bucket[Class]) {
	for _, added := range buckets {
		bucket := h.Add(added.Class, added.Count, LazyPosition{Locator: added.First})
		bucket.First = FindEarliest(bucket.First, added.First)
	}
}

// Count returns the number of values whose class matches.
func (h *Histogram[Class]) Count(matches func(Class) bool) (total int64) {
	for _, bucket := range *h {
		if matches(bucket.Class) {
			total += bucket.Count
		}
	}
	return total
}

// FindFirst returns the matching bucket that occurs first. Its First is unset if there is none.
func (h *Histogram[Class]) FindFirst(matches func(Class) bool) (earliest Bucket[Class]) {
	for _, bucket := range *h {
		if matches(bucket.Class) && bucket.First.Compare(earliest.First) < 0 {
			earliest = bucket
		}
	}
	return earliest
}
