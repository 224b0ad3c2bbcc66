/* The statements and traits of each dialect. */
#include "drivers/sql/dialect.h"

#define POSTGRESQL_TABLE                                                                           \
    "to_regclass(concat_ws('.', quote_ident(nullif(?::text, '')), quote_ident(?::text)))"

/*
 * The server's lc_monetary decides how many decimal places money has. Where it has a decimal comma,
 * the server would read 1.50 as 150, so that gets a name which the sink does not know.
 */
#define POSTGRESQL_MONEY                                                                           \
    "CASE WHEN scale(0::money::numeric) = 0 OR 1.5::money::text LIKE '%1.5%' "                     \
    "THEN 'money(' || scale(0::money::numeric) || ')' ELSE 'money with a decimal comma' END"

/* These members hold for PostgreSQL through ODBC too. */
#define POSTGRESQL_WRITES                                                                          \
    .triggers = "SELECT prosrc FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid "                  \
                "WHERE tgenabled IN ('O', 'A') AND tgrelid = " POSTGRESQL_TABLE,                   \
    .forbid_hidden_rows = "SET LOCAL row_security = off",                                          \
    .allow_hidden_rows = "SET LOCAL row_security = on",                                            \
    .override_identity = "OVERRIDING SYSTEM VALUE", .has_savepoints = true

const srl_db_dialect srl_db_postgresql = {
    .family = SRL_DB_POSTGRESQL,
    /* The query follows domains, also those of an array's elements, down to the stored type. */
    .columns =
        "WITH RECURSIVE c AS ("
        "SELECT attrelid, attnum, attname, atttypid AS type, atttypmod AS modifier, "
        "'' AS suffix, attnotnull AS not_null, "
        "CASE WHEN attidentity <> '' THEN 'identity' WHEN attgenerated <> '' THEN 'generated' "
        /* Given the table, this function would wait for its lock. */
        "ELSE pg_get_expr(adbin, 0) END "
        "COLLATE \"C\" AS filled, "
        "attgenerated <> '' AS generated, attidentity, attcollation FROM pg_attribute "
        "LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum "
        "WHERE attrelid = " POSTGRESQL_TABLE " AND attnum > 0 AND NOT attisdropped "
        "UNION ALL SELECT attrelid, attnum, attname, "
        "CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, "
        "greatest(modifier, typtypmod), "
        "suffix || CASE typtype WHEN 'd' THEN '' ELSE '[]' END, "
        "not_null OR (typnotnull AND suffix = ''), coalesce(filled, typdefault), "
        "generated, attidentity, attcollation FROM c JOIN pg_type t ON t.oid = type "
        "WHERE typtype = 'd' OR typinput = 'array_in'::regproc) "
        "SELECT attname, CASE WHEN typtype = 'e' THEN 'text' "
        "WHEN typname IN ('citext', 'ltree') AND typtype = 'b' THEN typname::text "
        "WHEN type = 'money'::regtype THEN " POSTGRESQL_MONEY " "
        "ELSE format_type(type, modifier) END || suffix, not_null::int, "
        "coalesce(filled, CASE WHEN relkind NOT IN ('r', 'p') THEN "
        "CASE relkind WHEN 'v' THEN 'unknown' ELSE 'NULL' END END), generated::int, "
        "(relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity)::int, 0, "
        "(typname = 'citext' OR (SELECT NOT collisdeterministic FROM pg_collation "
        "WHERE oid = attcollation))::int, (attidentity = 'a')::int, "
        "(relkind <> 'r' OR relhasrules)::int, (relpersistence <> 'p')::int "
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
    .tables_without_rollback = "SELECT 1 FROM pg_foreign_table LIMIT 1",
    POSTGRESQL_WRITES,
    .cluster_id = "SELECT system_identifier FROM pg_control_system()",
    .label_table = "(label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms BIGINT NOT NULL)",
    .no_values = "DEFAULT VALUES",
    .new_value = {"excluded.", ""},
    .upsert = "ON CONFLICT",
    .upsert_names_keys = true,
    .may_drop_rows = true,
    .two_phase = {.prepare = "PREPARE TRANSACTION #",
                  .commit = "COMMIT PREPARED #",
                  .roll_back = "ROLLBACK PREPARED #",
                  .list = "SELECT gid FROM pg_prepared_xacts WHERE database = current_database()",
                  .max_prepared = "SHOW max_prepared_transactions"},
};

#define MARIADB_TABLE "table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"

const srl_db_dialect srl_db_mariadb = {
    .family = SRL_DB_MARIADB,
    .columns = "SELECT column_name, column_type, is_nullable = 'NO', "
               /* MySQL marks expressions, among them a TEXT's _utf8mb4'literal'. */
               "CASE WHEN extra LIKE '%auto_inc%' THEN 'identity' "
               "WHEN VERSION() LIKE '%MariaDB%' THEN NULLIF(column_default, 'NULL') "
               "WHEN column_default REGEXP '^_[^(]*$' THEN '0' "
               "WHEN extra LIKE '%DEFAULT_GENERATED%' OR column_default LIKE 'CURRENT_TIMESTAMP%' "
               "THEN 'expression' WHEN column_default IS NOT NULL THEN '0' END, "
               "COALESCE(generation_expression, '') <> '', 0, "
               "(SELECT COALESCE(transactions, 'NO') = 'NO' FROM information_schema.tables "
               "LEFT JOIN information_schema.engines USING (engine) WHERE " MARIADB_TABLE "), "
               "collation_name NOT REGEXP '(nopad|0900)_bin$' "
               "FROM information_schema.columns WHERE " MARIADB_TABLE " ORDER BY ordinal_position",
    .names_table_twice = true,
    .keys = "SELECT index_name, index_name = 'PRIMARY', IF(sub_part IS NULL, column_name, '') "
            "FROM information_schema.statistics WHERE " MARIADB_TABLE " AND non_unique = 0 "
            "ORDER BY 1, 3",
    .triggers = "SELECT action_statement FROM information_schema.triggers "
                "WHERE event_object_schema = COALESCE(NULLIF(?, ''), DATABASE()) "
                "AND event_object_table = ?",
    .ping = "DO 1",
    .tables_without_rollback =
        "SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine) "
        "WHERE transactions = 'NO' AND table_schema NOT IN "
        "('mysql', 'sys', 'information_schema', 'performance_schema') LIMIT 1",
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
    /* SQLite numbers an INTEGER column that is the whole primary key. */
    .columns = "WITH c AS (SELECT c.*, s, t FROM (SELECT coalesce(nullif(?, ''), 'main') AS s, "
               "? AS t), pragma_table_xinfo(t, s) c) "
               "SELECT name, type, \"notnull\" OR pk > 0, CASE WHEN pk = 1 AND type LIKE 'integer' "
               "AND (SELECT max(pk) FROM c) = 1 THEN 'identity' ELSE dflt_value END, hidden > 0, "
               "0, 0, EXISTS (SELECT 1 FROM pragma_index_list(t, s) i, "
               "pragma_index_xinfo(i.name, s) x "
               "WHERE i.\"unique\" AND x.name = c.name AND upper(x.coll) <> 'BINARY') "
               "FROM c ORDER BY cid",
    .keys = "WITH w AS (SELECT coalesce(nullif(?, ''), 'main') AS s, ? AS t) "
            "SELECT '', 1, name FROM w, pragma_table_info(t, s) WHERE pk > 0 UNION ALL "
            "SELECT i.name, 0, CASE WHEN NOT partial THEN c.name END "
            "FROM w, pragma_index_list(t, s) i, pragma_index_info(i.name, s) c "
            "WHERE \"unique\" AND origin <> 'pk' ORDER BY 1, 3",
    .triggers = "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND ? IN ('', 'main') "
                "AND tbl_name = ? COLLATE NOCASE",
    .label_table = "(label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms BIGINT NOT NULL)",
    .no_values = "DEFAULT VALUES",
    .new_value = {"excluded.", ""},
    .upsert = "ON CONFLICT",
    .upsert_names_keys = true,
    .has_savepoints = true,
    .lacks_default_keyword = true,
    .may_drop_rows = true,
};

#define STANDARD_SQL                                                                               \
    .family = SRL_DB_STANDARD,                                                                     \
    .label_table = "(label VARCHAR(128) NOT NULL PRIMARY KEY, loaded_at_ms NUMERIC(19) NOT NULL)", \
    .no_values = "DEFAULT VALUES", .may_drop_rows = true

const srl_db_dialect srl_db_standard = {STANDARD_SQL};
const srl_db_dialect srl_db_odbc_postgresql = {STANDARD_SQL, POSTGRESQL_WRITES};
