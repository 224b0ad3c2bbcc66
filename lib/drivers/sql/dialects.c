/* The statements and traits of each dialect. */
#include "drivers/sql/dialect.h"

#define POSTGRESQL_TABLE                                                                           \
    "to_regclass(concat_ws('.', quote_ident(nullif(?::text, '')), quote_ident(?::text)))"

const srl_db_dialect srl_db_postgresql = {
    .family = SRL_DB_POSTGRESQL,
    /* The query follows domains, also those of an array's elements, down to the stored type. */
    .columns = "WITH RECURSIVE c AS ("
               "SELECT attrelid, attnum, attname, atttypid AS type, atttypmod AS modifier, "
               "'' AS suffix, attnotnull AS not_null, atthasdef OR attidentity <> '' AS filled, "
               "attgenerated <> '' OR attidentity = 'a' AS generated FROM pg_attribute "
               "WHERE attrelid = " POSTGRESQL_TABLE " AND attnum > 0 AND NOT attisdropped "
               "UNION ALL SELECT attrelid, attnum, attname, "
               "CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, "
               "greatest(modifier, typtypmod), "
               "suffix || CASE typtype WHEN 'd' THEN '' ELSE '[]' END, "
               "not_null OR (typnotnull AND suffix = ''), filled OR typdefault IS NOT NULL, "
               "generated FROM c JOIN pg_type t ON t.oid = type "
               "WHERE typtype = 'd' OR typinput = 'array_in'::regproc) "
               "SELECT attname, CASE WHEN typtype = 'e' THEN 'text' "
               "ELSE format_type(type, modifier) END || suffix, not_null::int, "
               "nullif(filled OR relkind NOT IN ('r', 'p'), false), generated::int, "
               "(relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity)::int, 0 "
               "FROM c JOIN pg_type t ON t.oid = type JOIN pg_class r ON r.oid = attrelid "
               "WHERE typtype <> 'd' AND typinput <> 'array_in'::regproc ORDER BY attnum",
    /*
     * ON CONFLICT cannot use a deferrable, invalid or partial index. The query adds a row without a
     * column to each of those, so that it never matches the keys.
     */
    .keys = "SELECT indexrelid, indisprimary::int, attname FROM pg_index "
            "CROSS JOIN unnest(indkey[:indnkeyatts - 1] || CASE WHEN NOT indimmediate "
            "OR NOT indisvalid OR indpred IS NOT NULL THEN '{0}'::int2[] END) AS place "
            "LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = place "
            "WHERE indrelid = " POSTGRESQL_TABLE " AND indisunique ORDER BY 1, 3",
    .ping = "SELECT 1",
    .cluster_id = "SELECT system_identifier FROM pg_control_system()",
    .label_table = "(label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms BIGINT NOT NULL)",
    .no_values = "DEFAULT VALUES",
    .new_value = {"excluded.", ""},
    .upsert = "ON CONFLICT",
    .upsert_names_keys = true,
    .has_savepoints = true,
    .two_phase = {.begin = "BEGIN",
                  .prepare = "PREPARE TRANSACTION #",
                  .commit = "COMMIT PREPARED #",
                  .roll_back = "ROLLBACK PREPARED #",
                  .list = "SELECT gid FROM pg_prepared_xacts WHERE database = current_database()",
                  .max_prepared = "SHOW max_prepared_transactions"},
};

#define MARIADB_TABLE "table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"

const srl_db_dialect srl_db_mariadb = {
    .family = SRL_DB_MARIADB,
    .columns = "SELECT column_name, column_type, is_nullable = 'NO', "
               "NULLIF(COALESCE(column_default, 'NULL') <> 'NULL' OR extra LIKE '%auto_inc%' "
               "OR (column_default IS NOT NULL AND VERSION() NOT LIKE '%MariaDB%'), 0), "
               "COALESCE(generation_expression, '') <> '', 0, "
               "(SELECT COALESCE(transactions, 'NO') = 'NO' FROM information_schema.tables "
               "LEFT JOIN information_schema.engines USING (engine) WHERE " MARIADB_TABLE ") "
               "FROM information_schema.columns WHERE " MARIADB_TABLE " ORDER BY ordinal_position",
    .names_table_twice = true,
    .keys = "SELECT index_name, index_name = 'PRIMARY', IF(sub_part IS NULL, column_name, '') "
            "FROM information_schema.statistics WHERE " MARIADB_TABLE " AND non_unique = 0 "
            "ORDER BY 1, 3",
    .ping = "DO 1",
    .server_id = "SHOW VARIABLES LIKE 'server_uuid'", /* Only MySQL has this variable. */
    .use_utc = "SET time_zone = '+00:00'",
    .label_table = "(label VARCHAR(128) CHARACTER SET ascii COLLATE ascii_bin NOT NULL "
                   "PRIMARY KEY, loaded_at_ms BIGINT NOT NULL) ENGINE = InnoDB",
    .no_values = "() VALUES ()",
    .new_value = {"VALUES(", ")"},
    .upsert = "ON DUPLICATE KEY UPDATE",
    .has_multi_row_statements = true,
    .has_savepoints = true,
    .two_phase = {.begin = "XA START #",
                  .end = "XA END #",
                  .prepare = "XA PREPARE #",
                  .commit = "XA COMMIT #",
                  .roll_back = "XA ROLLBACK #",
                  .list = "XA RECOVER",
                  .name_part_bytes = 64,
                  .holds_connection = true},
};

const srl_db_dialect srl_db_sqlite = {
    .family = SRL_DB_SQLITE,
    /* SQLite numbers an INTEGER column that is the whole primary key when it is given NULL. */
    .columns = "WITH c AS (SELECT c.* FROM (SELECT nullif(?, '') AS s, ? AS t), "
               "pragma_table_xinfo(t, coalesce(s, 'main')) c) "
               "SELECT name, type, \"notnull\" OR pk > 0, CASE WHEN pk = 1 AND type LIKE 'integer' "
               "AND (SELECT max(pk) FROM c) = 1 THEN 'NULL' ELSE dflt_value END, hidden > 0, 0, 0 "
               "FROM c ORDER BY cid",
    .keys = "WITH w AS (SELECT coalesce(nullif(?, ''), 'main') AS s, ? AS t) "
            "SELECT '', 1, name FROM w, pragma_table_info(t, s) WHERE pk > 0 UNION ALL "
            "SELECT i.name, 0, CASE WHEN NOT partial THEN c.name END "
            "FROM w, pragma_index_list(t, s) i, pragma_index_info(i.name, s) c "
            "WHERE \"unique\" AND origin <> 'pk' ORDER BY 1, 3",
    .label_table = "(label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms BIGINT NOT NULL)",
    .no_values = "DEFAULT VALUES",
    .new_value = {"excluded.", ""},
    .upsert = "ON CONFLICT",
    .upsert_names_keys = true,
    .has_savepoints = true,
    .lacks_default_keyword = true,
    .may_drop_rows = true,
};

const srl_db_dialect srl_db_standard = {
    .family = SRL_DB_STANDARD,
    .label_table = "(label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms NUMERIC(19) NOT NULL)",
    .no_values = "DEFAULT VALUES",
    .may_drop_rows = true,
};
