-- The tables of `make check-live`; see docs/live-check.md. It can be run again.
-- Each test tags its rows with a run_id of its own, and numbers them by k.
CREATE DATABASE IF NOT EXISTS srload_test;
USE srload_test;

CREATE TABLE IF NOT EXISTS all_types (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    c_boolean BOOLEAN,
    c_tinyint TINYINT,
    c_smallint SMALLINT,
    c_int INT,
    c_bigint BIGINT,
    c_largeint LARGEINT,
    c_float FLOAT,
    c_double DOUBLE,
    c_decimal DECIMAL(38,9),
    c_money DECIMAL(5,2),
    c_char CHAR(255),
    c_short VARCHAR(5),
    c_text VARCHAR(1048576),
    c_binary VARBINARY(1048576),
    c_date DATE,
    c_datetime DATETIME,
    c_json JSON,
    a_boolean ARRAY<BOOLEAN>,
    a_int ARRAY<INT>,
    a_largeint ARRAY<LARGEINT>,
    a_double ARRAY<DOUBLE>,
    a_money ARRAY<DECIMAL(5,2)>,
    a_text ARRAY<VARCHAR(16)>,
    a_date ARRAY<DATE>,
    a_datetime ARRAY<DATETIME>,
    a_json ARRAY<JSON>,
    a_arrays ARRAY<ARRAY<VARCHAR(16)>>,
    a_maps ARRAY<MAP<VARCHAR(16),INT>>,
    m_text MAP<VARCHAR(16),INT>,
    m_int MAP<INT,VARCHAR(16)>,
    m_arrays MAP<DATE,ARRAY<VARCHAR(16)>>,
    s_flat STRUCT<id INT, Title VARCHAR(5)>,
    s_deep STRUCT<tags ARRAY<VARCHAR(16)>, parts ARRAY<STRUCT<price DECIMAL(5,2), due DATE>>>
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS plain (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    a VARCHAR(16),
    b VARCHAR(16)
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS `order` (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    `select` INT,
    `unit price` INT,
    `a,b` INT,
    `a.b` INT,
    `it's "x"` INT,
    `MixedCase` INT
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS `order lines+50%` (
    run_id BIGINT NOT NULL,
    k INT NOT NULL
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS `订单` (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    `数量` INT,
    `größe` VARCHAR(16)
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS with_defaults (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    word VARCHAR(16) DEFAULT "it's",
    blank VARCHAR(16) DEFAULT "",
    amount INT NOT NULL DEFAULT "-7",
    price DECIMAL(5,2) DEFAULT "1.5",
    flag BOOLEAN DEFAULT "1",
    due DATE DEFAULT "2020-02-29",
    note VARCHAR(16),
    seen DATETIME DEFAULT CURRENT_TIMESTAMP,
    token VARCHAR(64) DEFAULT (uuid()),
    serial_no LARGEINT DEFAULT (uuid_numeric())
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS with_generated (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    qty INT,
    ratio DOUBLE,
    tags ARRAY<VARCHAR(16)>,
    doc JSON,
    twice BIGINT NULL AS qty * 2,
    magnitude DOUBLE NULL AS abs(ratio),
    tag_count INT NULL AS array_length(tags),
    doc_text VARCHAR(256) NULL AS CAST(doc AS VARCHAR(256))
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS with_counter (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    id BIGINT NOT NULL AUTO_INCREMENT
) PRIMARY KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS sketches (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    uv BITMAP BITMAP_UNION,
    visitors HLL HLL_UNION
) AGGREGATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS unique_keyed (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    ver INT
) UNIQUE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS keyed (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    a VARCHAR(16),
    b VARCHAR(16) DEFAULT "fresh",
    ver INT
) PRIMARY KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS keyed_by_text (
    run_id BIGINT NOT NULL,
    k VARCHAR(16) NOT NULL,
    due DATETIME NOT NULL,
    ver INT
) PRIMARY KEY (run_id, k, due) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS keyed_not_null (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    c_boolean BOOLEAN NOT NULL,
    c_tinyint TINYINT NOT NULL,
    c_smallint SMALLINT NOT NULL,
    c_int INT NOT NULL,
    c_bigint BIGINT NOT NULL,
    c_largeint LARGEINT NOT NULL,
    c_float FLOAT NOT NULL,
    c_double DOUBLE NOT NULL,
    c_fraction DECIMAL(3,3) NOT NULL,
    c_char CHAR(1) NOT NULL,
    c_text VARCHAR(1) NOT NULL,
    c_binary VARBINARY(1) NOT NULL,
    c_date DATE NOT NULL,
    c_datetime DATETIME NOT NULL,
    c_json JSON NOT NULL,
    c_array ARRAY<INT> NOT NULL,
    c_map MAP<INT,INT> NOT NULL
) PRIMARY KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

-- Apart from the other types, since CSV cannot carry a STRUCT.
CREATE TABLE IF NOT EXISTS keyed_struct (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    c_struct STRUCT<id INT> NOT NULL
) PRIMARY KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

-- No partition takes a k of 100 or more, which only the server can know.
CREATE TABLE IF NOT EXISTS partitioned (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    c_boolean BOOLEAN,
    c_largeint LARGEINT,
    c_float FLOAT,
    c_double DOUBLE,
    c_decimal DECIMAL(38,9),
    c_text VARCHAR(64),
    c_binary VARBINARY(16),
    c_datetime DATETIME,
    c_json JSON,
    c_array ARRAY<VARCHAR(16)>,
    c_map MAP<INT,ARRAY<DATE>>,
    seen DATETIME DEFAULT CURRENT_TIMESTAMP
) PRIMARY KEY (run_id, k)
PARTITION BY RANGE (k) (PARTITION below_100 VALUES LESS THAN ("100"))
DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

-- test_random_values.c describes these columns again.
CREATE TABLE IF NOT EXISTS random_values (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    c_boolean BOOLEAN,
    c_tinyint TINYINT,
    c_smallint SMALLINT,
    c_int INT,
    c_bigint BIGINT,
    c_largeint LARGEINT,
    c_float FLOAT,
    c_double DOUBLE,
    c_money DECIMAL(9,2),
    c_whole DECIMAL(18,0),
    c_fraction DECIMAL(38,38),
    c_decimal DECIMAL(38,9),
    c_char CHAR(8),
    c_text VARCHAR(300),
    c_binary VARBINARY(40),
    c_date DATE,
    c_datetime DATETIME,
    c_json JSON,
    a_boolean ARRAY<BOOLEAN>,
    a_bigint ARRAY<BIGINT>,
    a_largeint ARRAY<LARGEINT>,
    a_float ARRAY<FLOAT>,
    a_decimal ARRAY<DECIMAL(38,9)>,
    a_datetime ARRAY<DATETIME>,
    a_json ARRAY<JSON>,
    a_arrays ARRAY<ARRAY<VARCHAR(16)>>,
    a_maps ARRAY<MAP<VARCHAR(16),DOUBLE>>,
    m_text MAP<INT,VARCHAR(16)>,
    m_arrays MAP<DATE,ARRAY<VARCHAR(16)>>,
    s_deep STRUCT<id INT, Tags ARRAY<VARCHAR(16)>, part STRUCT<price DECIMAL(9,2), due DATE>>
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

-- An older BE does not decode these names in a URL.
CREATE TABLE IF NOT EXISTS `größe` (run_id BIGINT NOT NULL, k INT NOT NULL)
DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS `a$b/c?d#e&f=g` (run_id BIGINT NOT NULL, k INT NOT NULL)
DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

-- The server reads a column as text where a generated column refers to it.
CREATE TABLE IF NOT EXISTS generated_sources (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    a_date ARRAY<DATE>,
    a_datetime ARRAY<DATETIME>,
    a_money ARRAY<DECIMAL(5,2)>,
    a_largeint ARRAY<LARGEINT>,
    a_double ARRAY<DOUBLE>,
    m_text MAP<VARCHAR(16),INT>,
    `a.b c` INT DEFAULT "7",
    epoch BIGINT,
    seen DATETIME DEFAULT CURRENT_TIMESTAMP,
    item_count INT NULL AS coalesce(array_length(a_date), array_length(a_datetime),
        array_length(a_money), array_length(a_largeint), array_length(a_double)),
    entry_count INT NULL AS map_size(m_text),
    twice BIGINT NULL AS `a.b c` * 2,
    wall_clock VARCHAR(32) NULL AS from_unixtime(epoch),
    seen_year SMALLINT NULL AS year(seen)
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS keyed_generated (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    tags ARRAY<DATE>,
    note VARCHAR(16),
    tag_count INT NULL AS array_length(tags)
) PRIMARY KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS with_view (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    amount INT DEFAULT "7",
    c_binary VARBINARY(16),
    token VARCHAR(64) DEFAULT (uuid())
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

-- For such a view the server ignores IF NOT EXISTS.
DROP MATERIALIZED VIEW IF EXISTS view_of_values;
CREATE MATERIALIZED VIEW view_of_values AS
SELECT run_id, k, amount + 1 AS next_amount, hex(c_binary) AS binary_hex,
    length(token) AS token_length
FROM with_view;

CREATE TABLE IF NOT EXISTS odd_defaults (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    due DATE DEFAULT "2020-1-1"
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS ranged (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    p INT
) DUPLICATE KEY (run_id, k) PARTITION BY RANGE (p) (
    PARTITION low VALUES [("0"), ("100000")),
    PARTITION high VALUES [("200000"), ("300000"))
)
DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS listed (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    p INT
) DUPLICATE KEY (run_id, k) PARTITION BY LIST (p) (
    PARTITION low VALUES IN ("0"),
    PARTITION high VALUES IN ("200000")
)
DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS sliced (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    seen DATETIME NOT NULL
) DUPLICATE KEY (run_id, k) PARTITION BY time_slice(seen, INTERVAL 7 DAY)
DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");

CREATE TABLE IF NOT EXISTS widened (
    run_id BIGINT NOT NULL,
    k INT NOT NULL,
    c_varchar VARCHAR(40),
    c_int INT,
    c_largeint LARGEINT,
    c_decimal DECIMAL(22, 3),
    c_double DOUBLE,
    c_datetime DATETIME,
    c_largeints ARRAY<LARGEINT>,
    c_decimals ARRAY<DECIMAL(22, 3)>,
    c_texts ARRAY<VARCHAR(40)>,
    c_map MAP<BIGINT, DATETIME>,
    c_struct STRUCT<a BIGINT, b INT, c VARCHAR(8)>
) DUPLICATE KEY (run_id, k) DISTRIBUTED BY HASH (run_id) BUCKETS 1
PROPERTIES ("replication_num" = "1");
