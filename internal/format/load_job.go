package format

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// LoadJob is the one load job that would read all files unchanged.
type LoadJob struct {
	Root *Column
	// FirstFile is the first file that has records. Only the Run of its format sets Options.
	FirstFile  *File
	BadRecords []*chunk.Error
	// Options start with those that all formats share.
	Options   loadconfig.Options
	Obstacles []Obstacle
}

// Obstacle is a reason why files require conversion. Its zero value is none.
type Obstacle struct {
	// Reason is a sentence without its final period.
	Reason   string
	Position profile.Position
}

// AddObstacle records reason at its first position. It does nothing if position is not set.
func (j *LoadJob) AddObstacle(reason string, position profile.Position) {
	if position.IsSet() && !slices.ContainsFunc(j.Obstacles, func(o Obstacle) bool { return o.Reason == reason }) {
		j.Obstacles = append(j.Obstacles, Obstacle{reason, position})
	}
}
