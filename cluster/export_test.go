package cluster

// Voters returns how many members vote in the catalog's shard.
func (m *Membership) Voters() int { return len(m.catalog.State().founders()) }

// Misses reports whether the last call on a member failed, and Hears whether it was answered.
func (m *Membership) Misses(member string) bool { return m.contacts.named(member).err != nil }
func (m *Membership) Hears(member string) bool  { return m.contacts.named(member).up }

// IsCutOff reports whether the member takes the catalog for one without a quorum.
func (m *Membership) IsCutOff() bool { return m.cutOff(CatalogShard) }

// Memory returns what the member tells the others of its memory.
func (m *Membership) Memory() int64 { return m.memory }
