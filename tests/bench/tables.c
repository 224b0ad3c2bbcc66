/* The four tables. Each has several MB of distinct rows, so that none fits in a core's cache. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "wiki_edits.h"
#include "workload.h"

static long below(size_t limit)
{
    return (long)(drand48() * (double)limit);
}

static column wiki_column(size_t place)
{
    static const column own[WIKI_EDIT_COLUMNS] = {
        {"event_time", .type = "DATETIME"}, {"channel", "VARCHAR", .size = 64},
        {"user", "VARCHAR", .size = 128},   {"is_anonymous", .type = "TINYINT"},
        {"is_minor", .type = "TINYINT"},    {"is_new", .type = "TINYINT"},
        {"is_robot", .type = "TINYINT"},    {"is_unpatrolled", .type = "TINYINT"},
        {"delta", .type = "INT"},           {"added", .type = "INT"},
        {"deleted", .type = "INT"},
    };
    return own[place];
}

const workload wiki_workload = {WIKI_EDIT_COLUMNS, wiki_column, WIKI_EDIT_COUNT, NULL, false};

/* The wide table repeats these columns. */
typedef enum mixed_kind {
    SEEN_AT,
    ID,
    QUANTITY,
    READING,
    RATIO,
    PRICE,
    RATE,
    OWNER,
    IS_SET,
    DAY,
    MIXED_KIND_COUNT,
} mixed_kind;

static column mixed_column(size_t place)
{
    static const column kinds[MIXED_KIND_COUNT] = {
        [SEEN_AT] = {"seen_at", .type = "DATETIME"},
        [ID] = {"id", .type = "BIGINT"},
        [QUANTITY] = {"quantity", .type = "INT"},
        [READING] = {"reading", .type = "DOUBLE"},
        [RATIO] = {"ratio", .type = "DOUBLE"},
        [PRICE] = {"price", "DECIMAL64", .size = 18, .scale = 2},
        [RATE] = {"rate", "DECIMAL128", .size = 38, .scale = 9},
        [OWNER] = {"owner", "VARCHAR", .size = 128},
        [IS_SET] = {"is_set", .type = "BOOLEAN"},
        [DAY] = {"day", .type = "DATE"},
    };
    const column *kind = &kinds[place % MIXED_KIND_COUNT];
    column own = *kind;
    snprintf(own.name, sizeof own.name, "%.16s_%d", kind->name,
             (uint8_t)(place / MIXED_KIND_COUNT));
    return own;
}

static srload_value made_decimal(size_t whole_limit, int scale, size_t fraction_limit)
{
    long whole = below(whole_limit);
    srload_value text = made_text("%ld.%0*ld", whole, scale, below(fraction_limit));
    return srload_decimal(text.as.ptr, text.size);
}

static srload_value mixed_value(size_t row, size_t place)
{
    const int day_s = 86400;
    const wiki_edit *edit = wiki_edit_at(row + place);
    switch (place % MIXED_KIND_COUNT) {
    case SEEN_AT:
        return srload_datetime((edit->time_s - below(30 * day_s)) * 1000000);
    case ID:
        return srload_int(below(1000000000000));
    case QUANTITY:
        return srload_int(edit->delta);
    case READING: /* Measured, with two decimals. */
        return srload_double((double)below(100000) / 100);
    case RATIO: /* Computed, with 16 or 17 digits. */
        return srload_double(drand48() / 3);
    case PRICE:
        return made_decimal(10000, 2, 100);
    case RATE:
        return made_decimal(1000000, 9, 1000000000);
    case OWNER:
        return made_text("%s", edit->user);
    case IS_SET:
        return srload_bool(edit->is_robot);
    default:
        return srload_date(edit->time_s / day_s - below(3650));
    }
}

static const workload wide_workload = {200, mixed_column, 1024, mixed_value, false};

static column order_column(size_t place)
{
    static const column own[] = {
        {"order_id", .type = "BIGINT"},
        {"customer_id", .type = "INT"},
        {"quantity", .type = "INT"},
        {"price", "DECIMAL64", .size = 15, .scale = 2},
        {"discount", "DECIMAL64", .size = 15, .scale = 2},
        {"weight", .type = "DOUBLE"},
        {"score", .type = "DOUBLE"},
        {"is_paid", .type = "BOOLEAN"},
        {"ships_on", .type = "DATE"},
        {"ordered_at", .type = "DATETIME"},
        {"status", "VARCHAR", .size = 16},
        {"note", "VARCHAR", .size = 255, .has_nulls = true},
    };
    return own[place];
}

static srload_value order_note(void)
{
    static const char *const notes[] = {"leave it at the door, flat ", "gift wrap, card number ",
                                        "call before delivery, ext. ", "请放在前台，房间号 "};
    const char *note = notes[below(COUNT(notes))];
    return below(5) == 0 ? srload_null() : made_text("%s%ld", note, below(1000));
}

static srload_value order_value(size_t row, size_t place)
{
    static const char *const states[] = {"open", "paid", "shipped", "delivered", "returned"};
    switch (place) {
    case 0:
        return srload_int(7000000000 + (int64_t)row);
    case 1:
        return srload_int(below(5000000));
    case 2:
        return srload_int(1 + below(50));
    case 3:
        return made_decimal(100000, 2, 100);
    case 4:
        return made_decimal(100, 2, 100);
    case 5:
        return mixed_value(row, READING);
    case 6:
        return mixed_value(row, RATIO);
    case 7:
        return srload_bool(below(2) == 0);
    case 8:
        return mixed_value(row, DAY);
    case 9:
        return srload_datetime(wiki_edit_at(row)->time_s * 1000000 + below(1000000));
    case 10:
        return srload_cstr(states[below(COUNT(states))]);
    default:
        return order_note();
    }
}

static const workload orders_workload = {12, order_column, 65536, order_value, false};

static column log_column(size_t place)
{
    static const column own[] = {
        {"logged_at", .type = "DATETIME"},
        {"level", "VARCHAR", .size = 8},
        {"host", "VARCHAR", .size = 64},
        {"message", "VARCHAR", .size = 65533},
    };
    return own[place];
}

/* About half of its bytes are Chinese. It has no line break, which the peers' CSV cannot carry. */
static srload_value log_message(void)
{
    enum {
        MESSAGE_BYTES = 2048
    };
    static const char *const phrases[] = {
        "the request was served from the cache after the upstream timed out, attempt=",
        "connection reset by peer while reading the response header, bytes=",
        "GET \"/api/v1/orders?state=open\" took longer than its budget, ms=",
        "at com.example.orders.PaymentService.charge(PaymentService.java) line ",
        "用户登录成功，正在从数据库加载账户信息和权限配置，会话编号：",
        "订单支付超时，系统将在稍后自动重试并通知商户，订单号：",
        "库存服务返回 \"余量不足\"，已切换到备用仓库继续处理，商品：",
        "警告：消息队列积压超过阈值，消费者 lag 持续增长，分区：",
    };
    char text[2 * MESSAGE_BYTES];
    for (int size = 0; size < MESSAGE_BYTES - 40;) {
        const char *phrase = phrases[below(COUNT(phrases))];
        size += snprintf(text + size, sizeof text - (size_t)size, "%s%ld ", phrase, below(100000));
    }
    return made_text("%s", text);
}

static srload_value log_value(size_t row, size_t place)
{
    static const char *const levels[] = {"INFO", "INFO", "WARN", "ERROR"};
    switch (place) {
    case 0:
        return srload_datetime(wiki_edit_at(row)->time_s * 1000000);
    case 1:
        return srload_cstr(levels[below(COUNT(levels))]);
    case 2:
        return made_text("orders-%ld.example.com", below(200));
    default:
        return log_message();
    }
}

static const workload logs_workload = {4, log_column, 2048, log_value, false};

const workload *workload_named(const char *name)
{
    static const struct {
        const char *name;
        const workload *load;
    } tables[] = {
        {"wiki", &wiki_workload},
        {"orders", &orders_workload},
        {"wide", &wide_workload},
        {"logs", &logs_workload},
    };
    for (size_t i = 0; i < COUNT(tables); i++) {
        if (strcmp(name, tables[i].name) == 0) {
            return tables[i].load;
        }
    }
    errx(EXIT_FAILURE, "there is no table \"%s\"; try wiki, orders, wide or logs", name);
}
