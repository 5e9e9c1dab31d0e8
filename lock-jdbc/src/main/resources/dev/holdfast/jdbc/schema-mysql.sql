-- Holdfast's tables for MySQL and MariaDB, layout 1. Times are UTC, by the database's clock.

-- For each name in use, as <namespace>/<name>: its lock row, whose seq is 1, and then its claims in order of seq.
-- A claim's mode is 0 for exclusive, -1 for shared, or N for one of N permits. The lock row has the id of the claim
-- that inserted it, and is contended once another claim has come. A row with mode -2 holds nothing: it is the place of
-- a released claim, kept for its client's next until the time in its details.
CREATE TABLE IF NOT EXISTS holdfast_lock (
  name VARBINARY(1602) NOT NULL,
  seq BIGINT NOT NULL AUTO_INCREMENT,
  id VARBINARY(64) NOT NULL,
  session_id VARBINARY(64) NOT NULL,
  mode INT NOT NULL,
  details TEXT CHARACTER SET ascii NOT NULL,
  contended BOOLEAN NOT NULL DEFAULT FALSE,
  PRIMARY KEY (name, seq),
  KEY holdfast_lock_id (id, session_id),
  KEY holdfast_lock_seq (seq)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC AUTO_INCREMENT = 2;

-- One lease for each client. A claim counts only while its session's row exists.
CREATE TABLE IF NOT EXISTS holdfast_session (
  id VARBINARY(64) NOT NULL PRIMARY KEY,
  server_id VARBINARY(300) NOT NULL,
  token_base BIGINT NOT NULL,
  lease_ms BIGINT NOT NULL,
  expires_at DATETIME(6) NOT NULL
) ENGINE = InnoDB;

-- Small values that outlive their writer.
CREATE TABLE IF NOT EXISTS holdfast_record (
  name VARBINARY(1602) NOT NULL PRIMARY KEY,
  content BLOB NOT NULL,
  revision BIGINT NOT NULL DEFAULT 0,
  expires_at DATETIME(6),
  KEY holdfast_record_expiry (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- One row: the layout's version, and the server that last granted locks from these tables.
CREATE TABLE IF NOT EXISTS holdfast_server (
  id INT NOT NULL PRIMARY KEY,
  layout INT NOT NULL,
  server_id VARBINARY(300) NOT NULL,
  token_base BIGINT NOT NULL,
  grants_from DATETIME(6) NOT NULL
) ENGINE = InnoDB;

INSERT INTO holdfast_server VALUES (1, 1, '', 0, UTC_TIMESTAMP(6)) ON DUPLICATE KEY UPDATE id = id;
