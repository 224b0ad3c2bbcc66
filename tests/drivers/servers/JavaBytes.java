import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.apache.hadoop.hbase.util.Bytes;

/** For each line "TYPE VALUE", prints in hex the bytes that a Java program would store. */
public final class JavaBytes {
    private static byte[] convert(String type, String value) {
        return switch (type) {
            case "BOOLEAN" -> Bytes.toBytes(Boolean.parseBoolean(value));
            case "TINYINT" -> Bytes.toBytes(Byte.valueOf(value));
            case "SMALLINT" -> Bytes.toBytes(Short.parseShort(value));
            case "INT" -> Bytes.toBytes(Integer.parseInt(value));
            case "BIGINT" -> Bytes.toBytes(Long.parseLong(value));
            case "FLOAT" -> Bytes.toBytes(Float.parseFloat(value));
            case "DOUBLE" -> Bytes.toBytes(Double.parseDouble(value));
            case "DECIMAL", "LARGEINT" -> Bytes.toBytes(new BigDecimal(value));
            case "STRING" -> Bytes.toBytes(value);
            // The other way: what Java reads from these bytes, as UTF-8.
            case "FROM_GBK" -> Bytes.toBytes(
                    new String(HexFormat.of().parseHex(value), Charset.forName("GBK")));
            default -> throw new IllegalArgumentException(type);
        };
    }

    public static void main(String[] arguments) {
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .map(line -> line.split(" ", 2))
                .map(words -> HexFormat.of().formatHex(convert(words[0], words[1])))
                .forEach(System.out::println);
    }
}
