-- The statements for PostgreSQL. Statements.java explains the notation.
--
-- Results inside a write have columns of bounded size only: before any other, the driver stops for a round trip.

-- A promotion starts a new timeline, and a dump or a logical copy gives the table a new number.
--# this-server
(left(pg_walfile_name('1/0'), 8) || '/' || CAST(CAST('holdfast_server' AS regclass) AS oid))

-- A logical replica that was made from the same DDL has the same timeline and numbers, but another origin.
--# origin
((SELECT system_identifier FROM pg_control_system()) || '/' || (SELECT oid FROM pg_database WHERE datname = current_database()))

--# full-identity
({this-server} || '@' || {origin})

-- Row 1 of holdfast_server has this-server alone, which is all that some clients of layout 1 compare. Row 2 has the full
-- identity, and counts unless one of those clients has since put another server in row 1.
--# stored-identity
(SELECT coalesce((SELECT server_id FROM holdfast_server WHERE id = 2 AND starts_with(server_id, one.server_id || '@')),
  one.server_id || '@' || {origin}) FROM holdfast_server one WHERE id = 1)

--# sequence-cache
(SELECT seqcache FROM pg_sequence WHERE seqrelid = CAST({sequence} AS regclass))

-- With a cache, each connection draws from a range of its own, and a later claim can get an earlier number.
--# ordering-server
(SELECT {this-server} WHERE {sequence-cache} = 1)

--# read-only
(pg_is_in_recovery() OR current_setting('transaction_read_only') = 'on')

--# identity
SELECT CAST(CASE WHEN NOT {read-only} THEN left(pg_walfile_name('1/0'), 8) || '@' || {origin} END AS varchar(64)),
  CAST(1e6 * date_part('epoch', pg_postmaster_start_time()) AS bigint);

-- Finding and creating the tables

--# schemas
SELECT coalesce(current_schema(), 'public'), n.nspname
FROM (SELECT) always LEFT JOIN (pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace)
  ON c.relname = CAST(:table AS name) AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
ORDER BY 2;

--# schema
SELECT 1 FROM pg_namespace WHERE nspname = :schema;

-- Nodes that start together in different schemas take turns, so that the later ones find the first one's tables.
--# begin-creation
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = '10s';
SET LOCAL lock_timeout = 0;
SELECT 1 FROM pg_advisory_xact_lock(7525352680829580148);

--# commit-creation
COMMIT;

--# rollback-creation
ROLLBACK;

-- Connections and transactions

--# configure
--# configure-clock
--# restore
--# restore-clock

-- The tables are often empty when they are analysed and large a second later, so plans must use the indexes whatever
-- the statistics say.
--# set
SELECT 1 WHERE concat(
  set_config('lock_timeout', '1s', {local}),
  set_config('statement_timeout', '0', {local}),
  set_config('idle_in_transaction_session_timeout', '1s', {local}),
  set_config('enable_seqscan', 'off', {local}),
  set_config('enable_bitmapscan', 'off', {local}),
  set_config('jit', 'off', {local}),
  set_config('plan_cache_mode', 'force_generic_plan', {local}),
  CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', {local}) END) = '';

-- Settings last for the transaction, so that none reaches the application or a pooler's other clients.
--# local
true

--# begin
BEGIN ISOLATION LEVEL READ COMMITTED;
{set}

--# commit
COMMIT;

--# rollback
ROLLBACK;

-- True, and the commit does not wait for the disk. A crash can then only bring a released claim back. Nobody holds by
-- it, and its owner's heartbeat removes it.
--# unflushed
(SELECT set_config('synchronous_commit', 'off', true) = 'off')

-- No timeout covers a client that stops half-way through sending a transaction. Its rivals end it.
--# end-frozen
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND state = 'active' AND wait_event_type = 'Client'
  AND query LIKE '%/* holdfast */%' AND state_change < clock_timestamp() - interval '1 second';

-- The server

--# settings
SELECT 'PostgreSQL ' || current_setting('server_version'),
  CAST({read-only} AS integer),
  CASE current_setting('fsync') WHEN 'on' THEN '' ELSE 'fsync=on' END,
  current_setting('max_connections');

--# process
SELECT pg_backend_pid();

--# micros-left
CAST(ceil(1e6 * date_part('epoch', expires_at - clock_timestamp())) AS bigint)

--# defects
SELECT 'This account cannot move the sequence, so a restore could make tokens fall. Run GRANT UPDATE ON SEQUENCE '
  || {sequence} || ' TO the account.' WHERE NOT has_sequence_privilege({sequence}, 'UPDATE')
UNION ALL SELECT 'The sequence has CACHE ' || {sequence-cache} || ', so claims are not numbered in order. Run ALTER SEQUENCE '
  || {sequence} || ' CACHE 1.' WHERE {sequence-cache} <> 1
UNION ALL SELECT 'A crash empties an unlogged table. Run ALTER TABLE ' || CAST(oid AS regclass) || ' SET LOGGED.'
  FROM pg_class WHERE relpersistence <> 'p' AND oid IN (CAST('holdfast_lock' AS regclass),
    CAST('holdfast_session' AS regclass), CAST('holdfast_record' AS regclass), CAST('holdfast_server' AS regclass));

--# server
SELECT layout, server_id, {stored-identity}, {full-identity},
  CAST(ceil(1e6 * date_part('epoch', grants_from - clock_timestamp())) AS bigint), token_base
FROM holdfast_server WHERE id = 1;

--# adopt
SELECT id FROM holdfast_server WHERE id = 1 FOR UPDATE;
DELETE FROM holdfast_session WHERE {stored-identity} = :seen;
UPDATE holdfast_server SET
  grants_from = clock_timestamp() + interval '1 millisecond' * :graceMs,
  token_base = greatest(token_base + :jump,
    CAST(date_part('epoch', clock_timestamp() - timestamptz '2026-01-01 00:00+00') AS bigint) * :perSecond),
  server_id = {this-server}
WHERE id = 1 AND {stored-identity} = :seen;
UPDATE holdfast_server SET server_id = {full-identity} WHERE id = 2 AND server_id = :seen;

-- Sessions

--# sequence
pg_get_serial_sequence('holdfast_lock', 'seq')

--# sessions
SELECT id, CAST(1e6 * date_part('epoch', expires_at) AS bigint), {micros-left}, lease_ms FROM holdfast_session;

--# session
SELECT 1 FROM holdfast_session WHERE id = :id;

-- A restore takes the sequence back, so the first session moves it up to the clock. setval could undo a concurrent
-- nextval, so it runs only while no session is live, and the row's lock keeps one from opening. A client whose
-- session has just expired can still draw a few numbers: the second's margin is for those.
--# open-session
SELECT id FROM holdfast_server WHERE id = 1 FOR UPDATE;
DELETE FROM holdfast_server WHERE id = 2 AND server_id <> {stored-identity};
INSERT INTO holdfast_server SELECT 2, layout, {stored-identity}, 0, grants_from FROM holdfast_server
WHERE id = 1 AND NOT EXISTS (SELECT FROM holdfast_server WHERE id = 2);
SELECT setval({sequence}, due)
FROM CAST(date_part('epoch', clock_timestamp() - timestamptz '2026-01-01 00:00+00') * :perSecond AS bigint) due
WHERE NOT EXISTS (SELECT FROM holdfast_session WHERE expires_at > clock_timestamp())
  AND nextval({sequence}) < due - :perSecond;
INSERT INTO holdfast_session
SELECT :id, server_id, token_base, :leaseMs, clock_timestamp() + interval '1 millisecond' * :leaseMs
FROM holdfast_server WHERE id = 1 AND token_base = :base AND {stored-identity} = {full-identity}
  AND grants_from <= clock_timestamp();

--# renew-session
UPDATE holdfast_session
SET expires_at = greatest(expires_at, clock_timestamp() + interval '1 millisecond' * lease_ms)
WHERE id = :id AND expires_at > clock_timestamp() AND server_id = {this-server};

--# close-session
DELETE FROM holdfast_session WHERE id = :id;

--# end-expired-sessions
DELETE FROM holdfast_session WHERE id = ANY(:ids) AND expires_at <= clock_timestamp();

-- Claims

-- A lock row that is contended already is locked, though not written.
--# add-claims
INSERT INTO holdfast_lock AS l (name, seq, id, session_id, mode, details)
SELECT unnest(:names), 1, unnest(:ids), :session, 0, ''
ON CONFLICT (name, seq) DO UPDATE SET contended = true WHERE NOT l.contended
RETURNING id, CASE WHEN contended THEN 0 ELSE seq END, CAST('' AS varchar(1));
INSERT INTO holdfast_lock (name, id, session_id, mode, details)
SELECT unnest(:names), unnest(:ids), :session, CAST(unnest(:modes) AS integer), unnest(:details)
RETURNING id, seq, CAST({ordering-server} AS varchar(32));

-- One claim is quicker without arrays. The second row's number is drawn only once the first row is written.
--# add-claim
INSERT INTO holdfast_lock AS l (name, seq, id, session_id, mode, details)
VALUES [(:names, 1, :ids, :session, 0, ''), (:names, DEFAULT, :ids, :session, CAST(:modes AS integer), :details)]
ON CONFLICT (name, seq) DO UPDATE SET contended = true WHERE NOT l.contended
RETURNING id, CASE WHEN contended THEN 0 ELSE seq END, CAST({ordering-server} AS varchar(32));

--# update-claims
UPDATE holdfast_lock c SET details = asked.details, mode = CASE asked.mode WHEN '-1' THEN -1 ELSE c.mode END
FROM unnest(:ids, :modes, :details) AS asked (id, mode, details)
WHERE c.id = asked.id AND c.id = ANY(:ids) AND c.seq > 1 AND c.mode <> -2;

--# lock-names
SELECT 1 FROM holdfast_lock WHERE name = ANY(:names) AND seq = 1 ORDER BY name FOR UPDATE;

-- PostgreSQL takes a second to find a deadlock, so lock rows are always taken in order of name.
--# order-removal
{lock-names}

--# remove-claims
DELETE FROM holdfast_lock WHERE id = ANY(:ids) AND NOT contended AND {unflushed};

--# remove-claim
DELETE FROM holdfast_lock WHERE [id = :ids] AND NOT contended AND {unflushed};

-- This one is flushed: a place that a crash brought back could be taken, beside the rival that was let in.
--# remove-places
DELETE FROM holdfast_lock WHERE id = ANY(:ids) AND NOT contended;

-- Only rows that the first statement locked may go. For any other, the DELETE could wait for a claim to commit, and
-- then judge by a snapshot that lacks that claim.
--# remove-unused-names
SELECT 1 WHERE set_config('holdfast.locked', (SELECT coalesce(string_agg(name, ' '), '') FROM
  (SELECT name FROM holdfast_lock WHERE name = ANY(:names) AND seq = 1 ORDER BY name FOR UPDATE) mine), true) = '';
DELETE FROM holdfast_lock l WHERE name = ANY(string_to_array(current_setting('holdfast.locked'), ' ')) AND seq = 1
  AND (SELECT 1 FROM holdfast_lock c WHERE c.name = l.name AND c.seq > 1 LIMIT 1) IS NULL;

--# keep-place
UPDATE holdfast_lock SET mode = -2, details = CAST(clock_timestamp() + interval '1 microsecond' * :lifeMicros AS text)
WHERE id = :old AND seq = :seq AND session_id = :session AND mode = 0 AND {unflushed};

--# place-micros-left
CASE c.mode WHEN -2 THEN CAST(ceil(1e6 * date_part('epoch', CAST(c.details AS timestamptz) - clock_timestamp())) AS bigint) END

--# take-place
UPDATE holdfast_lock c SET id = :id, mode = 0, details = :details
WHERE id = :old AND seq = :seq AND session_id = :session AND {place-micros-left} > 0
  AND {this-server} = :server;

-- Tells the clients of the claims at the front that can have been let in. It is only a hint to look.
--# wake
SELECT count(pg_notify('holdfast_' || split_part(front.id, '.', 1), front.id))
FROM unnest(:names, :modes) AS gone (name, mode), LATERAL (
  SELECT id, mode, row_number() OVER ahead AS place, min(mode) OVER ahead = max(mode) OVER ahead AS alike
  FROM (SELECT id, mode, seq FROM holdfast_lock WHERE name = gone.name AND seq > 1 ORDER BY seq LIMIT 64) first
  WINDOW ahead AS (ORDER BY seq ROWS UNBOUNDED PRECEDING)) front
WHERE front.alike AND CASE front.mode WHEN -1 THEN gone.mode <> '-1' ELSE front.place <= greatest(front.mode, 1) END;

--# queue-columns
c.name, c.id, c.mode, c.seq + s.token_base, c.session_id, {micros-left},
  CAST(s.server_id = {ordering-server} AS integer), {place-micros-left}

--# queue-rows
(SELECT * FROM holdfast_lock WHERE name = ANY(:names) AND seq > 1 ORDER BY name, seq LIMIT :most) c
  LEFT JOIN LATERAL (SELECT * FROM holdfast_session WHERE id = c.session_id LIMIT 1) s ON true
ORDER BY c.name, c.seq

--# queues
SELECT {queue-columns}, CAST('' AS varchar(1)) FROM {queue-rows};

--# queues-with-details
SELECT {queue-columns}, c.details FROM {queue-rows};

--# session-claims
SELECT id FROM holdfast_lock WHERE id > :low AND id < :high AND session_id = :session AND seq > 1;

--# claims-by-id
SELECT id, name FROM holdfast_lock WHERE id = ANY(:ids) AND seq > 1;

--# names
SELECT name FROM holdfast_lock
WHERE name > :after AND name >= :low AND name < :high AND seq = 1 ORDER BY name LIMIT :most;

-- Records

--# live
(expires_at IS NULL OR expires_at > clock_timestamp())

--# record-expiry
clock_timestamp() + interval '1 millisecond' * nullif(:lifeMs, -1)

--# records
SELECT name, content, {micros-left} FROM holdfast_record WHERE name >= :low AND name <= :high AND {live};

--# create-record
DELETE FROM holdfast_record WHERE name = :name AND expires_at <= clock_timestamp();
INSERT INTO holdfast_record VALUES (:name, :content, {record-expiry}) ON CONFLICT DO NOTHING;

--# replace-record
UPDATE holdfast_record SET content = :content, expires_at = {record-expiry}
WHERE name = :name AND content = :expected AND {live};

--# delete-record
DELETE FROM holdfast_record WHERE name = :name AND content = :expected AND {live};

-- Sweeping

--# expired-sessions
SELECT id FROM holdfast_session WHERE expires_at <= clock_timestamp() LIMIT :most;

--# dead-claims
SELECT id, name FROM holdfast_lock
WHERE id > :after AND seq > 1 AND session_id NOT IN (SELECT id FROM holdfast_session) ORDER BY id LIMIT :most;

--# unused-names
SELECT name FROM holdfast_lock GROUP BY name HAVING MAX(seq) = 1 LIMIT :most;

--# expired-records
SELECT name FROM holdfast_record WHERE expires_at <= statement_timestamp() LIMIT :most;

--# delete-expired-records
DELETE FROM holdfast_record WHERE name = ANY(:names) AND expires_at <= clock_timestamp();

-- SqlFence

--# fence
INSERT INTO holdfast_fence AS seen VALUES (:resource, :token)
ON CONFLICT (resource) DO UPDATE SET token = greatest(seen.token, excluded.token) RETURNING token;
