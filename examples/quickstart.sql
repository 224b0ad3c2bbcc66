CREATE DATABASE shop;
CREATE TABLE shop.orders ( -- The table of quickstart.c.
    id BIGINT NOT NULL,
    item VARCHAR(32),
    price DECIMAL(9, 2)
) PRIMARY KEY (id) DISTRIBUTED BY HASH (id)
PROPERTIES ("replication_num" = "1");
