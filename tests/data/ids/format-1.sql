-- The lease table in format 1, as the first release leaves it. Every later version must respect its reservations.
-- Worker 7 is free from 1,001 ms after the epoch on, and worker 8 from 5,000,001.
CREATE TABLE sqlweave_id_workers (worker_id INTEGER NOT NULL PRIMARY KEY CHECK (worker_id BETWEEN 0 AND 1023), reserved_until BIGINT NOT NULL, format_version INTEGER NOT NULL);
INSERT INTO sqlweave_id_workers VALUES (7, 1000, 1), (8, 5000000, 1)
