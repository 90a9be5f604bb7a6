-- What every system can say, in standard SQL.
CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name VARCHAR(20) NOT NULL CHECK (name <> ''),
    email VARCHAR(80) UNIQUE,
    tier VARCHAR(8) CHECK (tier IN ('gold', 'it''s new')),
    referred_by INTEGER,
    FOREIGN KEY (referred_by) REFERENCES customers (id)
);
CREATE TABLE products (sku VARCHAR(12) NOT NULL UNIQUE, price DECIMAL(8, 2) NOT NULL CHECK (price > 0), in_stock BOOLEAN);
CREATE TABLE categories (id INTEGER PRIMARY KEY, label TEXT);
CREATE TABLE product_categories (
    product_sku VARCHAR(12), category_id INTEGER, PRIMARY KEY (product_sku, category_id),
    FOREIGN KEY (product_sku) REFERENCES products (sku), FOREIGN KEY (category_id) REFERENCES categories (id)
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL, payer_email VARCHAR(80), placed DATE NOT NULL, shipped DATE,
    CHECK (shipped >= placed),
    FOREIGN KEY (customer_id) REFERENCES customers (id), FOREIGN KEY (payer_email) REFERENCES customers (email)
);
CREATE TABLE order_lines (
    order_id INTEGER, line INTEGER, product VARCHAR(12), quantity INTEGER CHECK (quantity BETWEEN -5 AND 99), PRIMARY KEY (order_id, line),
    FOREIGN KEY (order_id) REFERENCES orders (id), FOREIGN KEY (product) REFERENCES products (sku)
);
CREATE TABLE refunds (
    id INTEGER PRIMARY KEY, order_id INTEGER, line INTEGER,
    FOREIGN KEY (order_id, line) REFERENCES order_lines (order_id, line)
);
CREATE TABLE visits (customer_id INTEGER, page TEXT, FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE TABLE "Odd ""Names""" (
    "a{b}" VARCHAR(5), "Größe (cm)" VARCHAR(5), "order" INTEGER, "not" INTEGER, "x y" INTEGER, x_y INTEGER, "%" INTEGER, "2nd\" INTEGER, "顧客" INTEGER,
    PRIMARY KEY ("a{b}", "Größe (cm)")
);
CREATE VIEW gold AS SELECT id FROM customers;

INSERT INTO customers VALUES (1, 'Zoë', 'z@example.org', 'it''s new', NULL), (2, 'Bo', NULL, NULL, 1);
INSERT INTO products VALUES ('A 1/2', 9.5, TRUE), ('B', 20, NULL);
INSERT INTO categories VALUES (1, 'Tools'), (2, NULL);
INSERT INTO product_categories VALUES ('B', 1), ('B', 2);
INSERT INTO orders VALUES (7, 2, 'z@example.org', '2024-01-31', NULL);
INSERT INTO order_lines VALUES (7, 1, 'A 1/2', 3), (7, 2, 'B', -1);
INSERT INTO refunds VALUES (1, 7, 2), (2, 7, NULL);
INSERT INTO visits VALUES (1, '/'), (1, '/'), (NULL, '/'), (2, NULL);
INSERT INTO "Odd ""Names""" VALUES ('a-b', 'c', 1, 2, 3, 4, 5, 6, 7), ('a', 'b-c', 1, 2, 3, 4, 5, 6, 7);
