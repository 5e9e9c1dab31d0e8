--liquibase formatted sql

--changeset bank:1
--preconditions onFail:HALT
--precondition-sql-check expectedResult:0 SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'databasechangelog%'
CREATE TABLE account (id BIGINT PRIMARY KEY, balance INT NOT NULL);
