CREATE TABLE Artist ([Artist Id] INTEGER PRIMARY KEY AUTOINCREMENT, name NVARCHAR(3), -- CHECK (name = 'x')
    anything, born DATETIME, live BOOLEAN CHECK (live IN (0, 1)), code TEXT DEFAULT 'CHECK (' CHECK (length([code]) = 2));
CREATE TABLE album (id TEXT PRIMARY KEY, artist REFERENCES ARTIST, gone INTEGER REFERENCES nowhere, twice AS (gone * 2)) WITHOUT ROWID;
CREATE TABLE follows (follower_id REFERENCES Artist, followee_id REFERENCES Artist);
CREATE TABLE sleeve (id TEXT PRIMARY KEY REFERENCES album, "check" INTEGER);
CREATE VIRTUAL TABLE lyrics USING fts5(text);

INSERT INTO Artist VALUES (1, 'Too long', 1, 1709251200, 1, 'ab'), (2, 'Bo', 'x', NULL, 0, NULL);
INSERT INTO album VALUES ('a', 1, 4);
INSERT INTO follows VALUES (1, 2), (1, 1);
INSERT INTO sleeve VALUES ('a', 1);
