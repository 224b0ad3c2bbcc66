CREATE DATABASE shop;
CREATE TABLE shop.orders ( -- The table of these examples.
    id BIGINT NOT NULL, price DECIMAL(9,2), at DATETIME, tags ARRAY<VARCHAR(16)>
) PRIMARY KEY (id) DISTRIBUTED BY HASH (id)
PROPERTIES ("replication_num" = "1");
