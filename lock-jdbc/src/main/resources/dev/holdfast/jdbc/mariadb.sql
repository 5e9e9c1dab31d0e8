-- Where MariaDB differs from mysql.sql.

-- Its idle_transaction_timeout is set once for the connection.
--# begin
START TRANSACTION;

--# commit
COMMIT AND NO CHAIN NO RELEASE;

--# rollback
ROLLBACK AND NO CHAIN NO RELEASE;

-- One statement does it all. The lock rows come first, and the sequence is drawn only at the first row that needs it.
--# add-claims
INSERT {into-locks}, {claim-rows} ON DUPLICATE KEY UPDATE contended = TRUE
RETURNING id, IF(contended, 0, seq), {this-server};
