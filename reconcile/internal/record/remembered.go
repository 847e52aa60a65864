package record

import (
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
}

func (r *Record) rememberedChanged() bool {
	saved := r.savedRemembered
	return !slices.Equal(r.Withdrawn, saved.Withdrawn) || !slices.Equal(r.Notified, saved.Notified) ||
		!slices.EqualFunc(r.Fleeting, saved.Fleeting, time.Time.Equal) || slices.Contains(r.Damage, rememberedFile)
}

func (r *Record) decodeRemembered(data []byte) {
	if data == nil {
		return
	}
	read, err := decode(data, &r.Remembered)
	if r.savedRemembered, r.originals[rememberedFile] = r.Remembered, read; err != nil {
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
