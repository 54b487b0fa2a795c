-- A SQLite database in format 1 of the control tables, stopped halfway through a backfill.
-- Every later version must open it. Never edit it: a new format gets a file of its own.
CREATE TABLE orders (id INTEGER PRIMARY KEY, region VARCHAR(16) NOT NULL, amount INT NOT NULL);
CREATE TABLE orders_0 (id INTEGER PRIMARY KEY, region VARCHAR(16) NOT NULL, amount INT NOT NULL);
CREATE TABLE orders_1 (id INTEGER PRIMARY KEY, region VARCHAR(16) NOT NULL, amount INT NOT NULL);
CREATE TABLE orders_2 (id INTEGER PRIMARY KEY, region VARCHAR(16) NOT NULL, amount INT NOT NULL);
CREATE TABLE orders__stage (id INTEGER NULL, region VARCHAR(16) NOT NULL, amount INT NOT NULL);
CREATE INDEX orders__stage_key ON orders__stage (id);
CREATE TABLE orders__keys (
  shard_key VARCHAR(16) NOT NULL PRIMARY KEY, shard INTEGER NOT NULL CHECK (shard BETWEEN 0 AND 2)
) WITHOUT ROWID;
CREATE TABLE orders__ids (
  id INTEGER NOT NULL PRIMARY KEY, last_id BIGINT NOT NULL, first_reserved BIGINT NOT NULL DEFAULT 0,
  last_reserved BIGINT NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE sqlweave_tables (
  table_name VARCHAR(128) NOT NULL, format_version INTEGER NOT NULL, shard_count INTEGER NOT NULL,
  sharding_column VARCHAR(128) NOT NULL, calculator TEXT NOT NULL, policy VARCHAR(32) NOT NULL, epoch BIGINT NOT NULL,
  schema_epoch BIGINT NOT NULL, lease_millis BIGINT NOT NULL, altering INTEGER NOT NULL, lock_only INTEGER,
  PRIMARY KEY (table_name)
) WITHOUT ROWID;
CREATE TABLE sqlweave_locks (
  table_name VARCHAR(128) NOT NULL, purpose VARCHAR(32) NOT NULL, turn BIGINT NOT NULL,
  PRIMARY KEY (table_name, purpose)
) WITHOUT ROWID;
CREATE TABLE sqlweave_jobs (
  table_name VARCHAR(128) NOT NULL, job VARCHAR(32) NOT NULL, state VARCHAR(32) NOT NULL, resume_at TEXT NOT NULL,
  rows_done BIGINT NOT NULL, rows_total BIGINT NOT NULL, detail TEXT NOT NULL, updated_at VARCHAR(32) NOT NULL,
  PRIMARY KEY (table_name, job)
) WITHOUT ROWID;

INSERT INTO orders VALUES (1, 'north', 10), (2, 'south', 20), (3, 'north', 30), (4, 'west', 40);
INSERT INTO orders_0 VALUES (1, 'north', 10);
INSERT INTO orders_2 VALUES (2, 'south', 20);
INSERT INTO orders__keys VALUES ('north', 0), ('south', 2);
INSERT INTO orders__ids VALUES (1, 4, 0, 0);
INSERT INTO sqlweave_tables VALUES ('orders', 1, 3, 'region', 'leastLoaded', 'doubleWriteAndReadOld', 2, 1, 10, 0, NULL);
INSERT INTO sqlweave_locks VALUES ('orders', 'shards', 0), ('orders', 'turns', 0);
INSERT INTO sqlweave_jobs VALUES ('orders', 'backfill', 'started', 'i2', 2, 4, '', '2027-01-02 08:00:00');
