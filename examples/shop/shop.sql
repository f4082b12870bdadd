CREATE TABLE orders (id INTEGER PRIMARY KEY, date TEXT, sku TEXT, quantity INTEGER, price REAL);
INSERT INTO orders VALUES (17, '2026-12-26', 'TEA-MAT', 2, 16), (18, '2026-12-27', 'CUP-WHT', 2, 9.5), (19, '2026-12-29', 'TEA-SEN', 4, 8.5);
CREATE TABLE stock (sku TEXT PRIMARY KEY, available INTEGER, daily_sales INTEGER);
INSERT INTO stock VALUES ('TEA-SEN', 14, 11), ('TEA-MAT', 0, 4), ('CUP-WHT', 180, 5);
