-- The statements for MySQL, and for MariaDB where mariadb.sql has no others. Statements.java explains the notation.
--
-- FORCE INDEX keeps a small table from being scanned, which would wait for rows that other clients have locked.
-- UTC_TIMESTAMP is the start of its own statement, in no time zone. After a lock wait it is early, which is safe:
-- the client counts its lease from earlier still, and a rival sees a lease end late.

-- MariaDB 12 has words for it, where others have 0 and 1.
--# read-only
(CAST(@@global.read_only AS CHAR) NOT IN ('0', 'OFF'))

--# this-server
IF({read-only}, NULL, CAST(CONCAT(@@global.server_id, '/', @@global.hostname, ':', @@global.port) AS BINARY))

--# identity
SELECT {this-server}, 'unknown' LIMIT 1;

-- Finding and creating the tables

--# schemas
SELECT DATABASE() LIMIT 1;

--# schema
SELECT 1 FROM information_schema.schemata WHERE schema_name = :schema;

--# touch-lock
SELECT 1 FROM holdfast_lock LIMIT 0;

--# touch-fence
SELECT 1 FROM holdfast_fence LIMIT 0;

--# begin-creation
--# commit-creation
--# rollback-creation

-- Connections and transactions

-- Connector/J can take the server's autocommit and isolation level for granted, and not send what it is told to set.
-- NO_BACKSLASH_ESCAPES stays as it is, since the driver escapes values by it.
--# configure
SET @holdfast_wait = @@innodb_lock_wait_timeout, @holdfast_idle = @@wait_timeout, @holdfast_autocommit = @@autocommit,
  @holdfast_mode = @@sql_mode, @holdfast_safe = @@sql_safe_updates, @holdfast_limit = @@sql_select_limit,
  @holdfast_big = @@sql_big_selects, @holdfast_unique = @@unique_checks,
  @holdfast_clock = IF(ABS(TIMESTAMPDIFF(SECOND, NOW(), SYSDATE())) > 2, @@timestamp, 0)
  /*M! , @holdfast_frozen = @@idle_transaction_timeout, @holdfast_slow = @@max_statement_time */
  /*!80000 , @holdfast_slow = @@max_execution_time */;
SET innodb_lock_wait_timeout = 1, autocommit = 1, sql_safe_updates = 0, sql_select_limit = 18446744073709551615,
  sql_big_selects = 1, unique_checks = 1,
  sql_mode = IF(FIND_IN_SET('NO_BACKSLASH_ESCAPES', @@sql_mode),
    'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION')
  /*M! , idle_transaction_timeout = 1, max_statement_time = 0 */ /*!80000 , max_execution_time = 0 */;
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;

-- A session can stop its own clock. Zero lets it run.
--# configure-clock
SET timestamp = 0;

--# restore-clock
SET timestamp = @holdfast_clock;

--# restore
SET innodb_lock_wait_timeout = @holdfast_wait, autocommit = @holdfast_autocommit, sql_mode = @holdfast_mode,
  sql_safe_updates = @holdfast_safe, sql_select_limit = @holdfast_limit, sql_big_selects = @holdfast_big,
  unique_checks = @holdfast_unique
  /*M! , idle_transaction_timeout = @holdfast_frozen, max_statement_time = @holdfast_slow */
  /*!80000 , max_execution_time = @holdfast_slow */;

--# begin
SET wait_timeout = 1;
START TRANSACTION;

--# commit
COMMIT AND NO CHAIN NO RELEASE;
SET wait_timeout = @holdfast_idle;

--# rollback
ROLLBACK AND NO CHAIN NO RELEASE;
SET wait_timeout = @holdfast_idle;

--# end-frozen

-- The server

--# settings
SELECT VERSION(), {read-only},
  CASE WHEN @@global.innodb_flush_log_at_trx_commit IN (0, 2) THEN 'innodb_flush_log_at_trx_commit=1'
    WHEN @@global.log_bin AND @@global.sync_binlog <> 1 THEN 'sync_binlog=1' ELSE '' END,
  @@global.max_connections;

--# defects
SELECT CONCAT('The engine ', engine, ' has no row locks or no transactions. Run ALTER TABLE ', table_name, ' ENGINE = InnoDB.')
FROM information_schema.tables WHERE table_schema = :schema AND engine <> 'InnoDB' AND table_name IN
  (CONCAT(:prefix, 'lock'), CONCAT(:prefix, 'session'), CONCAT(:prefix, 'record'), CONCAT(:prefix, 'server'));

--# server
SELECT layout, server_id, server_id, {this-server}, TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), grants_from), token_base
FROM holdfast_server WHERE id = 1;

--# adopt
SELECT id FROM holdfast_server WHERE id = 1 FOR UPDATE;
DELETE FROM holdfast_session WHERE (SELECT server_id FROM holdfast_server WHERE id = 1) = :seen;
UPDATE holdfast_server SET
  grants_from = UTC_TIMESTAMP(6) + INTERVAL 1000 * :graceMs MICROSECOND,
  token_base = GREATEST(token_base + :jump, TIMESTAMPDIFF(SECOND, '2026-01-01', UTC_TIMESTAMP()) * :perSecond),
  server_id = {this-server}
WHERE id = 1 AND server_id = :seen AND server_id <> {this-server};

-- Sessions

--# sessions
SELECT id, TIMESTAMPDIFF(MICROSECOND, '2026-01-01', expires_at), TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), expires_at),
  lease_ms
FROM holdfast_session;

--# session
SELECT 1 FROM holdfast_session WHERE id = :id;

-- A dump or a snapshot that is restored in place takes the sequence back, and the server looks the same. So a row
-- that nobody sees first moves the sequence up to the clock.
--# open-session
INSERT INTO holdfast_lock (name, seq, id, session_id, mode, details) VALUES (:id,
  GREATEST(2, TIMESTAMPDIFF(MICROSECOND, '2026-01-01', UTC_TIMESTAMP(6)) DIV (1000000 DIV :perSecond)), :id, :id, 0, '');
DELETE holdfast_lock FROM holdfast_lock FORCE INDEX (PRIMARY) WHERE name = :id;
INSERT INTO holdfast_session
SELECT :id, server_id, token_base, :leaseMs, UTC_TIMESTAMP(6) + INTERVAL 1000 * :leaseMs MICROSECOND
FROM holdfast_server WHERE id = 1 AND token_base = :base AND server_id = {this-server}
  AND grants_from <= UTC_TIMESTAMP(6);

-- The row always changes, so that it is counted under useAffectedRows too. A second Galera node can take the tables over
-- without seeing a session that is opened at that moment, so holdfast_server is read as well.
--# renew-session
UPDATE holdfast_session
SET expires_at = GREATEST(expires_at + INTERVAL 1 MICROSECOND, UTC_TIMESTAMP(6) + INTERVAL 1000 * lease_ms MICROSECOND)
WHERE id = :id AND expires_at > UTC_TIMESTAMP(6) AND server_id = {this-server}
  AND server_id = (SELECT server_id FROM holdfast_server WHERE id = 1);

--# close-session
DELETE FROM holdfast_session WHERE id = :id;

--# end-expired-sessions
DELETE holdfast_session FROM holdfast_session FORCE INDEX (PRIMARY)
WHERE id IN ([:ids]) AND expires_at <= UTC_TIMESTAMP(6);

-- Claims

--# into-locks
INTO holdfast_lock (name, seq, id, session_id, mode, details) VALUES [(:names, 1, :ids, :session, 0, '')]

--# claim-rows
[(:names, NULL, :ids, :session, :modes, :details)]

--# add-claims
INSERT {into-locks} ON DUPLICATE KEY UPDATE contended = TRUE;
INSERT INTO holdfast_lock (name, seq, id, session_id, mode, details) VALUES {claim-rows};

--# add-claim
{add-claims}

--# update-claims
UPDATE holdfast_lock FORCE INDEX (holdfast_lock_id)
SET details = ELT(FIELD(id, [:ids]), [:details]), mode = IF(ELT(FIELD(id, [:ids]), [:modes]) = '-1', -1, mode)
WHERE id IN ([:ids]) AND seq > 1 AND mode <> -2;

--# lock-names
SELECT 1 FROM holdfast_lock FORCE INDEX (PRIMARY) WHERE name IN ([:names]) AND seq = 1 FOR UPDATE;

-- InnoDB finds a deadlock at once, so running again costs less than locking in order.
--# order-removal

--# remove-claims
DELETE holdfast_lock FROM holdfast_lock FORCE INDEX (holdfast_lock_id) WHERE id IN ([:ids]) AND NOT contended;

--# remove-claim
{remove-claims}

--# remove-places
{remove-claims}

-- With an alias for its target, the DELETE would need a current database.
--# remove-unused-names
{lock-names}
DELETE holdfast_lock FROM holdfast_lock FORCE INDEX (PRIMARY)
  LEFT JOIN holdfast_lock c FORCE INDEX (PRIMARY) ON c.name = holdfast_lock.name AND c.seq > 1
WHERE holdfast_lock.name IN ([:names]) AND holdfast_lock.seq = 1 AND c.name IS NULL;

--# keep-place
UPDATE holdfast_lock FORCE INDEX (PRIMARY)
SET mode = -2, details = CAST(UTC_TIMESTAMP(6) + INTERVAL :lifeMicros MICROSECOND AS DATETIME(6))
WHERE name = :name AND seq = :seq AND id = :old AND session_id = :session AND mode = 0;

--# place-micros-left
IF(c.mode = -2, TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), c.details), NULL)

--# take-place
UPDATE holdfast_lock c FORCE INDEX (PRIMARY) SET id = :id, mode = 0, details = :details
WHERE name = :name AND seq = :seq AND id = :old AND session_id = :session AND {place-micros-left} > 0
  AND {this-server} = :server;

--# wake

--# queue-columns
c.name, c.id, c.mode, c.seq + s.token_base, c.session_id,
  TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), s.expires_at), s.server_id = {this-server}, {place-micros-left}

-- Without the cast, MariaDB sorts the whole of a single name's queue to find its first rows.
--# queue-rows
holdfast_lock c FORCE INDEX (PRIMARY)
  LEFT JOIN holdfast_session s FORCE INDEX (PRIMARY) ON s.id = c.session_id
WHERE c.name IN ([CAST(:names AS BINARY)]) AND c.seq > 1 ORDER BY c.name, c.seq LIMIT :most

--# queues
SELECT {queue-columns}, '' FROM {queue-rows};

--# queues-with-details
SELECT {queue-columns}, c.details FROM {queue-rows};

--# session-claims
SELECT id FROM holdfast_lock WHERE id > :low AND id < :high AND session_id = :session AND seq > 1;

--# claims-by-id
SELECT id, name FROM holdfast_lock WHERE id IN ([:ids]) AND seq > 1;

--# names
SELECT name FROM holdfast_lock FORCE INDEX (PRIMARY)
WHERE name > :after AND name >= :low AND name < :high AND seq = 1 ORDER BY name LIMIT :most;

-- Records

--# live
(expires_at IS NULL OR expires_at > UTC_TIMESTAMP(6))

--# record-expiry
UTC_TIMESTAMP(6) + INTERVAL 1000 * NULLIF(:lifeMs, -1) MICROSECOND

--# records
SELECT name, content, TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), expires_at)
FROM holdfast_record WHERE name >= :low AND name <= :high AND {live};

--# create-record
DELETE FROM holdfast_record WHERE name = :name AND expires_at <= UTC_TIMESTAMP(6);
INSERT IGNORE INTO holdfast_record (name, content, expires_at) VALUES (:name, :content, {record-expiry});

--# replace-record
UPDATE holdfast_record SET content = :content, revision = revision + 1, expires_at = {record-expiry}
WHERE name = :name AND content = :expected AND {live};

--# delete-record
DELETE FROM holdfast_record WHERE name = :name AND content = :expected AND {live};

-- Sweeping

--# expired-sessions
SELECT id FROM holdfast_session WHERE expires_at <= UTC_TIMESTAMP(6) LIMIT :most;

--# dead-claims
SELECT id, name FROM holdfast_lock
WHERE id > :after AND seq > 1 AND session_id NOT IN (SELECT id FROM holdfast_session) ORDER BY id LIMIT :most;

--# unused-names
SELECT name FROM holdfast_lock GROUP BY name HAVING MAX(seq) = 1 LIMIT :most;

--# expired-records
SELECT name FROM holdfast_record WHERE expires_at <= UTC_TIMESTAMP(6) LIMIT :most;

--# delete-expired-records
DELETE holdfast_record FROM holdfast_record FORCE INDEX (PRIMARY)
WHERE name IN ([:names]) AND expires_at <= UTC_TIMESTAMP(6);

-- SqlFence. A plain SELECT could read the transaction's old snapshot.

--# fence
INSERT INTO holdfast_fence VALUES (:resource, :token) ON DUPLICATE KEY UPDATE token = GREATEST(token, :token);
SELECT token FROM holdfast_fence WHERE resource = :resource LIMIT 1 FOR UPDATE;
