package raftstore

// A Watch tells of the next change to a shard.
type Watch struct {
	// Leads says that this replica believed that it was the leader when the watch began.
	Leads bool
	// Applied is closed once the shard has a newer view or has stopped, and Elected once its leader has
	// changed or been lost.
	Applied, Elected <-chan struct{}
}

// Watch begins a watch. It fails if the replica has stopped.
func (s *Shard) Watch() (Watch, error) {
	view := s.machine.view.Load()
	if view == nil {
		return Watch{}, errStopped()
	}
	s.leadership.mu.Lock()
	leader, elected := s.leadership.leader, s.leadership.next
	s.leadership.mu.Unlock()
	// Dragonboat can announce a leader a moment before it answers with it, and the other way round.
	return Watch{Leads: leader == s.replica || s.Leads(), Applied: view.superseded, Elected: elected}, nil
}
