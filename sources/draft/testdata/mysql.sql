CREATE TABLE "Events" (
    "ID" BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    mood ENUM('sad', 'it''s, ok', 'a\\b') NOT NULL COMMENT 'How it felt.',
    tags SET('a', 'b'), seen TINYINT(1), at DATETIME(3), body JSON, data VARBINARY(4),
    code VARCHAR(6) CHECK (char_length(code) > 1), word VARCHAR(6) CHECK (length(word) >= 2), path VARCHAR(6) CHECK (path IN ('a\\b'))
) COMMENT 'What happened.';

INSERT INTO "Events" VALUES (NULL, 'a\\b', 'a,b', 1, '2024-03-01 10:00:00.5', '{}', 0x01, 'xy', 'é', 'a\\b');
