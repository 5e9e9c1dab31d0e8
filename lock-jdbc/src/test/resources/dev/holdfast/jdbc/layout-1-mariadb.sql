-- Layout 1 as it was first released. Never edit this file: later releases must open it.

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

CREATE TABLE IF NOT EXISTS holdfast_session (
  id VARBINARY(64) NOT NULL PRIMARY KEY,
  server_id VARBINARY(300) NOT NULL,
  token_base BIGINT NOT NULL,
  lease_ms BIGINT NOT NULL,
  expires_at DATETIME(6) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS holdfast_record (
  name VARBINARY(1602) NOT NULL PRIMARY KEY,
  content BLOB NOT NULL,
  revision BIGINT NOT NULL DEFAULT 0,
  expires_at DATETIME(6),
  KEY holdfast_record_expiry (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS holdfast_server (
  id INT NOT NULL PRIMARY KEY,
  layout INT NOT NULL,
  server_id VARBINARY(300) NOT NULL,
  token_base BIGINT NOT NULL,
  grants_from DATETIME(6) NOT NULL
) ENGINE = InnoDB;

INSERT INTO holdfast_server VALUES (1, 1, '', 0, UTC_TIMESTAMP(6)) ON DUPLICATE KEY UPDATE id = id;
