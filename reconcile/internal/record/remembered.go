package record

import (
	"maps"
	"slices"
	"time"
)

// Remembered is what outlasts the reviews and passes that it came from. It has a file of its
// own, which every release leaves as it is. Replace its parts; do not change them.
type Remembered struct {
	// Withdrawn holds, sorted, the ID of each offer that has not been taken and could discard
	// data, and of each definition that vanished in a force-push.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// Fleeting holds the last few times at which something that discovery had just found was gone.
	Fleeting []time.Time `json:"fleeting,omitempty"`
	// Notified holds, sorted, the ID of each notification whose cause still lasts.
	Notified []string `json:"notified,omitempty"`
	// LastRead is the last reading that there was another reason to save.
	LastRead Reading `json:"lastRead,omitzero"`
	// Unchanged holds when each drifted resource was last seen in sync. It alone may be changed in place.
	Unchanged map[string]time.Time `json:"unchanged,omitempty"`
}

// Reading is a pass that compared every resource, but for those that it missed.
type Reading struct {
	At     time.Time `json:"at"`
	Missed []string  `json:"missed,omitempty"`
}

func (r Remembered) clone() Remembered {
	r.Unchanged = maps.Clone(r.Unchanged)
	return r
}

func (r *Record) rememberedChanged() bool {
	saved := r.savedRemembered
	return !slices.Equal(r.Withdrawn, saved.Withdrawn) || !slices.Equal(r.Notified, saved.Notified) ||
		!slices.EqualFunc(r.Fleeting, saved.Fleeting, time.Time.Equal) || !r.LastRead.At.Equal(saved.LastRead.At) ||
		!maps.EqualFunc(r.Unchanged, saved.Unchanged, time.Time.Equal) || slices.Contains(r.Damage, rememberedFile)
}

func (r *Record) decodeRemembered(data []byte) {
	if data == nil {
		return
	}
	read, err := decode(data, &r.Remembered)
	if r.savedRemembered, r.originals[rememberedFile] = r.clone(), read; err != nil {
		r.Remembered, r.Damage = Remembered{}, append(r.Damage, rememberedFile)
	}
}

// Remembered reads only that part of the record at a tip. It is empty if there is none that can be read.
func (s *Store) Remembered(tip string) *Remembered {
	r := Record{originals: map[string]*original{}}
	if files, err := s.Git.Files(tip); tip != "" && err == nil {
		data, _ := s.readFile(files, rememberedFile) // that cluster's own pass reports it
		r.decodeRemembered(data)
	}
	return &r.Remembered
}
