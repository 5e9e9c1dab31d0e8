CREATE TABLE product (
  shop TEXT, number BIGINT, stock INT NOT NULL, description OID, details JSONB, extras JSONB, labels TEXT[], day TEXT,
  made TIMESTAMP, width INT, height INT, seller_id BIGINT, PRIMARY KEY (shop, number));
CREATE TABLE book (shop TEXT, number BIGINT, pages INT NOT NULL, PRIMARY KEY (shop, number));
CREATE TABLE product_buyers (product_shop TEXT, product_number BIGINT, buyers_id BIGINT);
CREATE TABLE product_steps (product_shop TEXT, product_number BIGINT, steps_order INT, steps TEXT);
CREATE TABLE product_reviews (product_shop TEXT, product_number BIGINT, stars INT NOT NULL, text TEXT);
CREATE TABLE warranty (id BIGINT PRIMARY KEY, product_shop TEXT, product_number BIGINT);
