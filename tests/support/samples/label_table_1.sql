-- A label table of the SQL destination, as release 0.1 makes it, after one load.
CREATE TABLE labels_1 (label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms BIGINT NOT NULL);
INSERT INTO labels_1 VALUES ('srload_9f3c41d07be2a86c5d10e4b7a2c98f01_1', 1798565000000);
