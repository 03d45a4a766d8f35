package audit

// History is what earlier audits saw. Its Refs are those of their reports.
type History struct {
	// Found is a sentence that says how much history there is.
	Found   string
	Samples int
	// Unknown has a sentence for each gap in it, which fails a check.
	Unknown   []string
	Peaks     map[Ref]Usage
	Evictions map[Ref][]Eviction
	// RoomBytes has the least Node.RoomBytes of each node.
	RoomBytes map[string]int64
}
