CREATE DATABASE wiki;
CREATE TABLE wiki.edits ( -- The table of wiki_edits.h.
    event_time DATETIME,
    channel VARCHAR(64),
    `user` VARCHAR(128),
    is_anonymous TINYINT,
    is_minor TINYINT,
    is_new TINYINT,
    is_robot TINYINT,
    is_unpatrolled TINYINT,
    delta INT,
    added INT,
    deleted INT
) DUPLICATE KEY (event_time, channel) DISTRIBUTED BY HASH (`user`)
PROPERTIES ("replication_num" = "1");

CREATE TABLE wiki.keyed_edits ( -- With a primary key, in one tablet, for load_per_row.c.
    event_time DATETIME NOT NULL,
    channel VARCHAR(64) NOT NULL,
    `user` VARCHAR(128) NOT NULL,
    is_anonymous TINYINT,
    is_minor TINYINT,
    is_new TINYINT,
    is_robot TINYINT,
    is_unpatrolled TINYINT,
    delta INT,
    added INT,
    deleted INT
) PRIMARY KEY (event_time, channel, `user`) DISTRIBUTED BY HASH (`user`) BUCKETS 1
PROPERTIES ("replication_num" = "1");
