-- Rows of layout 1. Never edit this file: later releases must read them the same way.
UPDATE holdfast_server SET token_base = 5000;
INSERT INTO holdfast_session (id, server_id, token_base, lease_ms, expires_at) VALUES
  ('aaaaaaaaaaaaaaaa-1', '', 5000, 10000, '2999-01-01'),
  ('bbbbbbbbbbbbbbbb-1', '', 5000, 10000, '2020-01-01');
INSERT INTO holdfast_lock (name, seq, id, session_id, mode, details) VALUES
  ('default/order%20%C3%A9', 1, 'aaaaaaaaaaaaaaaa.1', 'aaaaaaaaaaaaaaaa-1', 0, ''),
  ('default/report', 1, 'aaaaaaaaaaaaaaaa.2', 'aaaaaaaaaaaaaaaa-1', 0, ''),
  ('default/abandoned', 1, 'bbbbbbbbbbbbbbbb.1', 'bbbbbbbbbbbbbbbb-1', 0, '');
INSERT INTO holdfast_lock (name, id, session_id, mode, details) VALUES
  ('default/order%20%C3%A9', 'aaaaaaaaaaaaaaaa.1', 'aaaaaaaaaaaaaaaa-1', 0, ''),
  ('default/report', 'aaaaaaaaaaaaaaaa.2', 'aaaaaaaaaaaaaaaa-1', -1, ''),
  ('default/abandoned', 'bbbbbbbbbbbbbbbb.1', 'bbbbbbbbbbbbbbbb-1', 0, '');
INSERT INTO holdfast_record (name, content, expires_at) VALUES ('default/job', 'done', '2999-01-01');
