-- SqlFence's table for MySQL and MariaDB: the highest token seen for each resource.
CREATE TABLE IF NOT EXISTS holdfast_fence (
  resource VARBINARY(1536) NOT NULL PRIMARY KEY,
  token BIGINT NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
