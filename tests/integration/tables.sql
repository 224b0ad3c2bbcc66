-- Tests that need another table create it through the stand-in's control API.
CREATE DATABASE srload_test;
USE srload_test;

CREATE TABLE events (k INT NOT NULL, v VARCHAR(16)) DUPLICATE KEY (k) DISTRIBUTED BY HASH (k);
CREATE TABLE keyed (k INT NOT NULL, v VARCHAR(16)) PRIMARY KEY (k) DISTRIBUTED BY HASH (k);
