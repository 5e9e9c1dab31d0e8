-- Holdfast's tables for MySQL and MariaDB, layout 1. Times are UTC, by the database's clock.

-- One row for each name in use, as <namespace>/<name>. Locking it puts the name's claims in order.
CREATE TABLE IF NOT EXISTS holdfast_lock (
  name VARBINARY(1602) NOT NULL PRIMARY KEY
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Each name's queue, in order of seq. The mode is 0 for exclusive, -1 for shared, or N for one of N permits.
CREATE TABLE IF NOT EXISTS holdfast_claim (
  id VARBINARY(64) NOT NULL PRIMARY KEY,
  name VARBINARY(1602) NOT NULL,
  seq BIGINT NOT NULL AUTO_INCREMENT,
  mode INT NOT NULL,
  session_id VARBINARY(64) NOT NULL,
  details TEXT CHARACTER SET ascii NOT NULL,
  KEY holdfast_claim_queue (name, seq),
  KEY holdfast_claim_seq (seq)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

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
