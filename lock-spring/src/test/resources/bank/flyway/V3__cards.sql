CREATE TABLE card (id BIGINT PRIMARY KEY, uses INT NOT NULL, number TEXT, issued TIMESTAMP, holder_account_id BIGINT, holder_role TEXT);
CREATE TABLE charge (id BIGINT PRIMARY KEY, card_id BIGINT NOT NULL, position INT);
CREATE TABLE holder (account_id BIGINT, role TEXT, visits INT NOT NULL, PRIMARY KEY (account_id, role));
CREATE TABLE visitor (LIKE holder);
