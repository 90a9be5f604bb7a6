package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/expr"
)

// A hybridSet is a rowSet that stops growing when the budget presses. From then on it sets aside, on disk, the rows
// that it does not have, divided by hash. Each partition has all the rows of its keys, in their order of arrival,
// so its owner can later treat it as an input of its own, which may be divided again.
type hybridSet struct {
	rowSet
	overflow *partitions // nil until the set is full
	// depth counts the times that the present input has been divided.
	depth int
}

// A footprint is the memory that the owner of a set holds for its rows, and what a batch of new ones would add.
type footprint struct{ held, more int }

// number is [rowSet.number], but gives -1 to the rows that it sets aside, and reports whether there may be any. The
// set's own columns come first, and any others are set aside with them.
func (s *hybridSet) number(env *expr.Env, columns [][]graph.ID, numbers []int32, owner footprint) (isFull bool, _ error) {
	keys := columns[:s.width]
	if s.overflow == nil {
		if s.width == 0 || env.Allows(s.bytes()+owner.held, s.growth(len(numbers))+owner.more) {
			return false, s.rowSet.number(env, keys, numbers)
		}
		if s.n == 0 { // Keeping one key makes sure that the dividing ends.
			if err := s.rowSet.number(env, keys, numbers[:1]); err != nil {
				return false, err
			}
		}
		s.overflow = newPartitions(env, len(columns), s.depth)
	}
	return true, s.overflow.add(columns, numbers, s.lookUp(keys, numbers))
}

// drain calls done for the rows that the set has. It then does the same for each partition of those set aside, after
// giving them to replay, which must give them to number again.
func (s *hybridSet) drain(rt *runtime, replay func(columns [][]graph.ID, n int) error, done func() error) error {
	overflow := s.overflow
	if overflow == nil {
		return done()
	}
	s.overflow = nil
	defer overflow.close()
	if err := overflow.finish(); err != nil {
		return err
	} else if err := done(); err != nil {
		return err
	}
	s.free(rt.env)
	for i := range overflow.parts {
		if len(overflow.parts[i].blocks) == 0 {
			continue
		}
		s.clear()
		s.depth = overflow.depth + 1
		if err := overflow.read(rt, i, replay); err != nil {
			return err
		} else if err := s.drain(rt, replay, done); err != nil {
			return err
		}
	}
	return nil
}

// keptBytes is the most memory that an operator keeps for its next run.
const keptBytes = 256 << 10

// reset empties the set for another input.
func (s *hybridSet) reset(env *expr.Env) {
	if s.overflow != nil {
		s.overflow.close()
	}
	if s.overflow, s.depth = nil, 0; s.bytes() > keptBytes {
		s.free(env)
	}
	s.clear()
}

// partitions are rows of equal width that are divided by a hash. Each part is a list of blocks in one file.
type partitions struct {
	env        *expr.Env
	width      int
	depth      int
	blockCells int
	parts      []partition
	shift      uint8 // from a hash to a part
	buffers    []graph.ID
	file       *spill.File // nil until a block is full
}

type partition struct {
	filling []graph.ID
	// blocks are places in the file. All are full but the last, which has lastCells.
	blocks    []int64
	lastCells int
}

func newPartitions(env *expr.Env, width, depth int) *partitions {
	const leastBlockBytes, mostBlockBytes = 8 << 10, 64 << 10
	bits, share := uint8(3), env.Share()
	for bits < 7 && share>>(bits+1) >= leastBlockBytes {
		bits++
	}
	rows := max(min(share>>bits, mostBlockBytes)/(8*width), 1)
	return &partitions{env: env, width: width, depth: depth, blockCells: rows * width, parts: make([]partition, 1<<bits), shift: 32 - bits}
}

// add takes the rows whose number is negative.
func (p *partitions) add(columns [][]graph.ID, numbers []int32, hashes []uint64) error {
	if p.buffers == nil {
		if err := grow(p.env, &p.buffers, len(p.parts)*p.blockCells); err != nil {
			return err
		}
		for i := range p.parts {
			p.parts[i].filling = p.buffers[i*p.blockCells : i*p.blockCells : (i+1)*p.blockCells]
		}
	}
	// The salt makes each division independent of those before, and of the slots of the set.
	salt := uint64(p.depth+1) * golden
	for row, number := range numbers {
		if number >= 0 {
			continue
		}
		part := &p.parts[finishHash(mix(hashes[row]^salt, 0))>>p.shift]
		cells := part.filling[len(part.filling):][:0]
		for _, column := range columns {
			cells = append(cells, column[row])
		}
		if part.filling = part.filling[:len(part.filling)+p.width]; len(part.filling) == p.blockCells {
			if err := p.write(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *partitions) write(part *partition) (err error) {
	if p.file == nil {
		if p.file, err = p.env.CreateFile(); err != nil {
			return err
		}
	}
	part.blocks, part.lastCells = append(part.blocks, p.file.Size()), len(part.filling)
	_, err = p.file.Write(spill.Bytes(part.filling))
	part.filling = part.filling[:0]
	return err
}

// finish ends the adding.
func (p *partitions) finish() error {
	for i := range p.parts {
		part := &p.parts[i]
		if len(part.filling) > 0 {
			if err := p.write(part); err != nil {
				return err
			}
		}
		part.filling = nil
	}
	free(p.env, &p.buffers)
	return nil
}

// read gives the rows of one part to visit, a batch at a time. Visit may change the columns.
func (p *partitions) read(rt *runtime, index int, visit func(columns [][]graph.ID, n int) error) error {
	part, size := &p.parts[index], min(p.blockCells/p.width, maxBatch)
	var buffer []graph.ID
	if err := grow(rt.env, &buffer, p.blockCells+size*p.width); err != nil {
		return err
	}
	defer free(rt.env, &buffer)
	block, batch, columns := buffer[:p.blockCells], buffer[p.blockCells:cap(buffer)], make([][]graph.ID, p.width)
	for i, place := range part.blocks {
		if i == len(part.blocks)-1 {
			block = block[:part.lastCells]
		}
		if _, err := p.file.ReadAt(spill.Bytes(block), place); err != nil {
			return err
		}
		for rest := block; len(rest) > 0; {
			n := min(len(rest)/p.width, size)
			for c := range columns {
				column := batch[c*size:][:n]
				for row := range column {
					column[row] = rest[row*p.width+c]
				}
				columns[c] = column
			}
			if err := rt.check(); err != nil {
				return err
			} else if err := visit(columns, n); err != nil {
				return err
			}
			rest = rest[n*p.width:]
		}
	}
	return nil
}

func (p *partitions) close() {
	free(p.env, &p.buffers)
	p.file.Discard()
}
