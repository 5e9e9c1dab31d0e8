-- Where MariaDB differs from mysql.sql: its idle_transaction_timeout, set once, saves two statements a transaction.

--# begin
START TRANSACTION;

--# commit
COMMIT AND NO CHAIN NO RELEASE;

--# rollback
ROLLBACK AND NO CHAIN NO RELEASE;
