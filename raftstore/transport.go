package raftstore

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/lni/dragonboat/v4/config"
	"github.com/lni/dragonboat/v4/raftio"
	"github.com/lni/dragonboat/v4/raftpb"
)

// A frame is one of these, four bytes of length, and the message.
const (
	frameMessages = iota + 1
	frameChunk
)

const (
	frameHeaderBytes = 5
	maxFrameBytes    = 1 << 30
	// The receiver of a stream sends a byte back at this interval. A sender that hears none dials
	// again, where TCP would back off for minutes after a partition.
	keepAliveInterval = time.Second
	keepAliveTimeout  = 4 * keepAliveInterval
)

// transport carries Dragonboat's messages over the node's endpoint. Dragonboat's own takes no IPv6
// address, ties certificates to host names, and cannot share its port. A target is a node's ID.
type transport struct {
	node     *Node
	messages raftio.MessageHandler
	chunks   raftio.ChunkHandler
}

func (t *transport) Create(_ config.NodeHostConfig, messages raftio.MessageHandler, chunks raftio.ChunkHandler) raftio.ITransport {
	t.messages, t.chunks = messages, chunks
	return t
}

func (*transport) Validate(string) bool { return true }

func (*transport) Name() string { return "ontic" }

// Start and Close do nothing, as the node starts and closes its endpoint. A standalone node has none.
func (*transport) Start() error { return nil }

func (*transport) Close() error { return nil }

func (t *transport) GetConnection(ctx context.Context, target string) (raftio.IConnection, error) {
	return t.dial(ctx, target)
}

func (t *transport) GetSnapshotConnection(ctx context.Context, target string) (raftio.ISnapshotConnection, error) {
	return t.dial(ctx, target)
}

func (t *transport) dial(ctx context.Context, nodeID string) (*sender, error) {
	if t.node.standalone() {
		return nil, errNoNetwork
	}
	to, ok := t.node.config.Network.Resolve(nodeID)
	if !ok {
		return nil, fmt.Errorf("node %s has no known address", nodeID)
	}
	conn, err := t.node.endpoint.Dial(ctx, to)
	if err != nil {
		return nil, err
	}
	s := &sender{conn: conn, ended: make(chan struct{})}
	go s.readKeepAlives()
	return s, nil
}

type sender struct {
	conn  net.Conn
	frame []byte
	ended chan struct{}
}

func (s *sender) readKeepAlives() {
	defer close(s.ended)
	defer s.conn.Close()
	for sign := make([]byte, 1); s.conn.SetReadDeadline(time.Now().Add(keepAliveTimeout)) == nil; {
		if _, err := s.conn.Read(sign); err != nil {
			return
		}
	}
}

// Close lets the receiver hang up first. Closing with its bytes unread would reset the connection,
// and lose the end of a snapshot.
func (s *sender) Close() {
	if s.conn.SetWriteDeadline(time.Now().Add(keepAliveInterval)) == nil {
		if _, err := s.conn.Write(make([]byte, frameHeaderBytes)); err == nil {
			return
		}
	}
	_ = s.conn.Close() // It is broken already.
	<-s.ended
}

func (s *sender) SendMessageBatch(batch raftpb.MessageBatch) error {
	return s.send(frameMessages, batch.SizeUpperLimit(), batch.MarshalTo)
}

func (s *sender) SendChunk(chunk raftpb.Chunk) error {
	return s.send(frameChunk, chunk.Size(), chunk.MarshalTo)
}

func (s *sender) send(kind byte, limit int, marshal func([]byte) (int, error)) error {
	frame := s.frame
	if limit += frameHeaderBytes; len(frame) < limit {
		frame = make([]byte, limit)
		if limit <= 2*maxEntryBytes {
			s.frame = frame
		}
	}
	size, err := marshal(frame[frameHeaderBytes:])
	if err != nil {
		return err
	}
	frame[0] = kind
	binary.BigEndian.PutUint32(frame[1:], uint32(size))
	_, err = s.conn.Write(frame[:frameHeaderBytes+size])
	return err
}

// receive hands a stream's frames to Dragonboat until one is refused or the stream ends.
func (t *transport) receive(conn net.Conn) {
	ended := make(chan struct{})
	defer close(ended)
	go sendKeepAlives(conn, ended)
	for in := bufio.NewReader(conn); t.receiveFrame(in) == nil; { //nolint:revive // The condition is the work.
	}
}

func sendKeepAlives(conn net.Conn, ended <-chan struct{}) {
	ticker := time.NewTicker(keepAliveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return
		case <-ticker.C:
			if _, err := conn.Write([]byte{0}); err != nil {
				return
			}
		}
	}
}

func (t *transport) receiveFrame(in io.Reader) error {
	var header [frameHeaderBytes]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > maxFrameBytes {
		return errors.New("the frame is too large")
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(in, body); err != nil {
		return err
	}
	switch header[0] {
	case frameMessages:
		var batch raftpb.MessageBatch
		err := batch.Unmarshal(body)
		if err == nil {
			batch.Requests = slices.DeleteFunc(batch.Requests, t.node.withholds)
			t.messages(batch)
		}
		return err
	case frameChunk:
		return t.receiveChunk(body)
	default:
		return io.EOF
	}
}

// receiveChunk refuses what would make Dragonboat panic: a snapshot for a replica that is not here,
// or for which the disk has no room.
func (t *transport) receiveChunk(body []byte) error {
	var chunk raftpb.Chunk
	if err := chunk.Unmarshal(body); err != nil {
		return err
	}
	shard := t.node.running(chunk.ShardID)
	if shard == nil || shard.replica != chunk.ReplicaID {
		return errStopped()
	}
	// What has been received is unpacked beside itself.
	if err := t.node.checkSpaceForCopy((chunk.ChunkId + 1) * uint64(len(chunk.Data))); err != nil {
		return err
	}
	if !t.chunks(chunk) {
		return errors.New("the snapshot was refused")
	}
	return nil
}
