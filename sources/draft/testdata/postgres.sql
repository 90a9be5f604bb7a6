CREATE SCHEMA sales;
CREATE TYPE mood AS ENUM ('sad', 'ok', 'a\b');
CREATE DOMAIN code AS VARCHAR(6) NOT NULL CHECK (char_length(VALUE) > 1);
CREATE DOMAIN short_code AS code;
CREATE TABLE events (
    id UUID, at TIMESTAMPTZ, mood mood, code short_code, tags TEXT[], body JSONB, data BYTEA, land CHAR(4) CHECK (land IN ('KR')),
    score REAL CHECK (score >= -1.5 AND score < 10), rank INTEGER CHECK (rank > 0 OR rank = -1),
    PRIMARY KEY (id, at) INCLUDE (mood)
) PARTITION BY RANGE (at);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE sales.events (id BIGSERIAL PRIMARY KEY, at TIMESTAMPTZ, origin UUID, FOREIGN KEY (at, origin) REFERENCES events (at, id));
CREATE TABLE sales.notes (body JSON, word TEXT NOT NULL);
CREATE UNIQUE INDEX ON sales.notes (lower(word));
COMMENT ON TABLE events IS E'What "happened".\nIt''s partitioned.';
COMMENT ON COLUMN events.mood IS 'How it felt.';

INSERT INTO events VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '2024-03-01 10:00+09', 'a\b', 'xy', '{a}', '{}', '\x01', 'KR', 2.5, -1);
INSERT INTO sales.events (at, origin) SELECT at, id FROM events;
INSERT INTO sales.notes VALUES ('{}', 'x');
