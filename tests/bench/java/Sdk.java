import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.starrocks.data.load.stream.StreamLoadDataFormat;
import com.starrocks.data.load.stream.properties.StreamLoadProperties;
import com.starrocks.data.load.stream.properties.StreamLoadTableProperties;
import com.starrocks.data.load.stream.v2.StreamLoadManagerV2;
import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Scanner;

/** The contenders on StarRocks' Java SDK. compare/programs.py has the protocol. */
final class Sdk {
    // These were the fastest of five pairs, from 4 and 16 MiB to 90 and 256.
    private static final long CHUNK_BYTES = 16 << 20;
    private static final long CACHE_BYTES = 32 << 20;

    private final String address;
    private final String table;
    private final Column[] columns;
    private final int sampleRows;

    private Sdk(String[] arguments) throws IOException {
        address = arguments[0];
        table = arguments[1];
        List<JsonNode> rows = new ObjectMapper().readerFor(JsonNode.class)
            .<JsonNode>readValues(new File(arguments[2])).readAll();
        sampleRows = rows.size();
        columns = Files.readAllLines(Path.of(arguments[3])).stream()
            .map(line -> new Column(line, rows)).toArray(Column[]::new);
    }

    private StreamLoadManagerV2 open(boolean isJson) {
        StreamLoadTableProperties.Builder target = StreamLoadTableProperties.builder()
            .database("bench").table(table).chunkLimit(CHUNK_BYTES)
            .streamLoadDataFormat(isJson ? StreamLoadDataFormat.JSON : StreamLoadDataFormat.CSV)
            .addProperty("format", isJson ? "json" : "csv");
        if (isJson) {
            target.addProperty("strip_outer_array", "true");
        }
        StreamLoadManagerV2 manager = new StreamLoadManagerV2(StreamLoadProperties.builder()
            .loadUrls("http://" + address).username("root").password("").version("3.5.0")
            .labelPrefix("bench").defaultTableProperties(target.build())
            .cacheMaxBytes(CACHE_BYTES).scanningFrequency(50).maxRetries(1).build(), true);
        manager.init();
        return manager;
    }

    private String textOf(StringBuilder out, int row, boolean isJson) {
        out.setLength(0);
        if (isJson) {
            out.append('{');
            for (Column column : columns) {
                column.appendJson(out, row);
                out.append(',');
            }
            out.setCharAt(out.length() - 1, '}');
        } else {
            for (Column column : columns) {
                column.appendCsv(out, row);
                out.append('\t');
            }
            out.setLength(out.length() - 1);
        }
        return out.toString();
    }

    // The SDK's start and close wait on timers, so they are off the clock.
    private void time(boolean isJson, long rows) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        StreamLoadManagerV2 manager = open(isJson);
        StringBuilder text = new StringBuilder();
        long wallStartNs = System.nanoTime();
        long cpuStartNs = system.getProcessCpuTime();
        for (long row = 0; row < rows; row++) {
            manager.write(null, "bench", table, textOf(text, (int) (row & (sampleRows - 1)), isJson));
        }
        manager.flush();
        double wallS = (System.nanoTime() - wallStartNs) / 1e9;
        double cpuS = (system.getProcessCpuTime() - cpuStartNs) / 1e9;
        manager.close();
        System.out.println(wallS + " " + cpuS);
    }

    public static void main(String[] arguments) throws IOException {
        Sdk sdk = new Sdk(arguments);
        for (Scanner input = new Scanner(System.in); input.hasNext();) {
            sdk.time(input.next().equals("java-json"), input.nextLong());
        }
    }
}
