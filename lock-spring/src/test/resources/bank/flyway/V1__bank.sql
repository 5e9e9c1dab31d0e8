CREATE TABLE account (
  id BIGINT PRIMARY KEY, balance INT NOT NULL, name TEXT, city TEXT, street TEXT, level TEXT,
  seen TIMESTAMPTZ, rate NUMERIC(6, 2), parent_id BIGINT REFERENCES account);
CREATE TABLE account_tags (account_id BIGINT NOT NULL REFERENCES account ON DELETE CASCADE, tags TEXT NOT NULL);
CREATE TABLE account_limits (
  account_id BIGINT NOT NULL REFERENCES account ON DELETE CASCADE, limits_key TEXT NOT NULL, limits INT NOT NULL);
CREATE TABLE voucher (
  id BIGINT PRIMARY KEY, version INT NOT NULL, uses INT NOT NULL,
  account_id BIGINT REFERENCES account ON DELETE CASCADE);
-- Another transaction's row with the same code makes a commit wait.
CREATE TABLE receipt (code BIGINT UNIQUE DEFERRABLE INITIALLY DEFERRED);
