package audit

// History is what earlier audits saw. Its Refs are those of their reports.
type History struct {
	// Found is a sentence that says how much history there is.
	Found   string
	Samples int
	// Unknown has a sentence for each gap in it, which fails a check.
	Unknown []string
	// Peaks are taken to be those of whole installs.
	Peaks     map[Ref]Usage
	Evictions map[Ref][]Eviction
	// RoomBytes has the Node.RoomBytes that each node nearly always had.
	RoomBytes map[string]int64
}

// noteHistory takes the history in place of the fleet's own samples.
func (f *Fleet) noteHistory(h *History) {
	f.history = h
	f.samples = h.Samples
	for ref, use := range h.Peaks {
		f.peaks[ref.podOwner()] = &peak{Usage: use, whole: true}
	}
}
