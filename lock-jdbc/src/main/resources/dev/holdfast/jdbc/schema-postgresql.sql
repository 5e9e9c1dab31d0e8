-- Holdfast's tables for PostgreSQL, layout 1. Times are by the database's clock.

-- One row for each name in use, as <namespace>/<name>. Locking it puts the name's claims in order.
CREATE TABLE IF NOT EXISTS holdfast_lock (
  name varchar(1602) COLLATE "C" PRIMARY KEY
);

-- Each name's queue, in order of seq. The mode is 0 for exclusive, -1 for shared, or N for one of N permits.
-- A CACHE above 1 would break that order.
CREATE TABLE IF NOT EXISTS holdfast_claim (
  id varchar(64) COLLATE "C" PRIMARY KEY,
  name varchar(1602) COLLATE "C" NOT NULL,
  seq bigint GENERATED ALWAYS AS IDENTITY (CACHE 1),
  mode integer NOT NULL,
  session_id varchar(64) COLLATE "C" NOT NULL,
  details text NOT NULL,
  CONSTRAINT holdfast_claim_queue UNIQUE (name, seq)
);

-- One lease for each client. A claim counts only while its session's row exists.
CREATE TABLE IF NOT EXISTS holdfast_session (
  id varchar(64) COLLATE "C" PRIMARY KEY,
  server_id varchar(300) COLLATE "C" NOT NULL,
  token_base bigint NOT NULL,
  lease_ms bigint NOT NULL,
  expires_at timestamptz NOT NULL
);

-- Small values that outlive their writer.
CREATE TABLE IF NOT EXISTS holdfast_record (
  name varchar(1602) COLLATE "C" PRIMARY KEY,
  content text COLLATE "C" NOT NULL,
  expires_at timestamptz,
  CONSTRAINT holdfast_record_expiry UNIQUE (expires_at, name)
);

-- One row: the layout's version, and the server that last granted locks from these tables.
CREATE TABLE IF NOT EXISTS holdfast_server (
  id integer PRIMARY KEY,
  layout integer NOT NULL,
  server_id varchar(300) COLLATE "C" NOT NULL,
  token_base bigint NOT NULL,
  grants_from timestamptz NOT NULL
);

INSERT INTO holdfast_server VALUES (1, 1, '', 0, clock_timestamp()) ON CONFLICT DO NOTHING;
