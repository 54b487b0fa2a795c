-- SQLite's spelling. For the servers, the tests replace the generated key's type and BLOB.
CREATE TABLE customer (
  id INTEGER PRIMARY KEY,
  name VARCHAR(40) NOT NULL UNIQUE,
  referrer_id BIGINT,
  active BOOLEAN NOT NULL,
  born DATE
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id BIGINT NOT NULL,
  kind VARCHAR(10) NOT NULL,
  paid_at TIMESTAMP NULL,
  weight DOUBLE PRECISION,
  receipt BLOB
);
CREATE TABLE line (
  order_id BIGINT NOT NULL,
  sku VARCHAR(20) NOT NULL,
  quantity INTEGER NOT NULL,
  price DECIMAL(10, 2) NOT NULL,
  PRIMARY KEY (order_id, sku)
);
CREATE TABLE part (id BIGINT NOT NULL PRIMARY KEY, part_no VARCHAR(20) NOT NULL, weight INTEGER);
