-- No unique index or conditional UPDATE backs the locks up here, so that the sale shows what they do alone.
CREATE TABLE IF NOT EXISTS stock (item VARCHAR(64) PRIMARY KEY, remaining INT NOT NULL);
CREATE TABLE IF NOT EXISTS orders (item VARCHAR(64) NOT NULL, buyer VARCHAR(64) NOT NULL);
CREATE TABLE IF NOT EXISTS page_cache (item VARCHAR(64) NOT NULL, page VARCHAR(200) NOT NULL);
CREATE TABLE IF NOT EXISTS sales_reports (made_at TIMESTAMP(3) NOT NULL, sold INT NOT NULL);
