-- SqlFence's table for PostgreSQL: the highest token seen for each resource.
CREATE TABLE IF NOT EXISTS holdfast_fence (
  resource varchar(1536) COLLATE "C" PRIMARY KEY,
  token bigint NOT NULL
);
