import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;

/** One column of the sample, as values that a Java program would hold, and its text. */
final class Column {
    private enum Kind { INTEGER, DOUBLE, DECIMAL, TEXT, DATE, DATETIME }

    private final String key;
    private final Kind kind;
    private final long[] integers;
    private final double[] doubles;
    private final Object[] objects;

    /** Takes a line of `bench-sample TABLE schema`. */
    Column(String definition, List<JsonNode> rows) {
        String[] parts = definition.split("[\t(]");
        key = '"' + parts[0] + "\":";
        kind = switch (parts[1]) {
            case "DOUBLE", "DECIMAL", "DATE", "DATETIME" -> Kind.valueOf(parts[1]);
            case "VARCHAR" -> Kind.TEXT;
            default -> Kind.INTEGER;
        };
        integers = new long[rows.size()];
        doubles = new double[rows.size()];
        objects = new Object[rows.size()];
        for (int row = 0; row < rows.size(); row++) {
            JsonNode value = rows.get(row).get(parts[0]);
            switch (kind) {
                case INTEGER -> integers[row] = value.asLong();
                case DOUBLE -> doubles[row] = value.asDouble();
                case DATE -> objects[row] = LocalDate.parse(value.asText());
                case DATETIME -> objects[row] = LocalDateTime.parse(value.asText().replace(' ', 'T'));
                default -> objects[row] = value.textValue();
            }
        }
    }

    void appendCsv(StringBuilder out, int row) {
        switch (kind) {
            case INTEGER -> out.append(integers[row]);
            case DOUBLE -> out.append(doubles[row]);
            case DATE -> appendDate(out, (LocalDate) objects[row]);
            case DATETIME -> appendDateTime(out, (LocalDateTime) objects[row]);
            default -> out.append(objects[row] == null ? "\\N" : (String) objects[row]);
        }
    }

    void appendJson(StringBuilder out, int row) {
        out.append(key);
        if (kind == Kind.INTEGER || kind == Kind.DOUBLE) {
            appendCsv(out, row);
        } else if (objects[row] == null) {
            out.append("null");
        } else {
            out.append('"');
            if (kind == Kind.TEXT) {
                JsonStringEncoder.getInstance().quoteAsString((String) objects[row], out);
            } else {
                appendCsv(out, row);
            }
            out.append('"');
        }
    }

    // DateTimeFormatter is several times slower than these, and the SDK is to be at its best.
    private static void appendDate(StringBuilder out, LocalDate date) {
        out.append(date.getYear());
        appendTwoDigits(out.append('-'), date.getMonthValue());
        appendTwoDigits(out.append('-'), date.getDayOfMonth());
    }

    private static void appendDateTime(StringBuilder out, LocalDateTime time) {
        appendDate(out, time.toLocalDate());
        appendTwoDigits(out.append(' '), time.getHour());
        appendTwoDigits(out.append(':'), time.getMinute());
        appendTwoDigits(out.append(':'), time.getSecond());
        int micros = time.getNano() / 1000;
        if (micros != 0) {
            appendTwoDigits(out.append('.'), micros / 10000);
            appendTwoDigits(out, micros / 100 % 100);
            appendTwoDigits(out, micros % 100);
        }
    }

    private static void appendTwoDigits(StringBuilder out, int number) {
        out.append((char) ('0' + number / 10)).append((char) ('0' + number % 10));
    }
}
