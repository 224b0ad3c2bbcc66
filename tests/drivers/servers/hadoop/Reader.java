import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.*;
import org.antlr.runtime.tree.Tree;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.common.FileUtils;
import org.apache.hadoop.hive.ql.parse.BaseSemanticAnalyzer;
import org.apache.hadoop.hive.ql.parse.HiveParser;
import org.apache.hadoop.hive.ql.parse.ParseDriver;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.*;

/**
 * Reads a text table as Hive does, with its SerDe and Hadoop's codecs. It takes the table's
 * properties and location as a JSON object by HTTP, on the port given, and answers with the rows.
 * Given a statement instead, it answers with the partition that Hive's parser finds in it.
 * Given a metastore's port, it reads a table as that describes it, or makes a call there.
 */
public class Reader {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final JobConf JOB = new JobConf();

    private final LineReader lineReader;
    private final int headerLines, footerLines;
    private final List<Map<Object, Object>> rows = new ArrayList<>();

    public static void main(String[] words) throws Exception {
        JOB.set("io.compression.codecs", "io.airlift.compress.lzo.LzopCodec");
        JOB.set("ipc.client.connect.max.retries", "0");

        // An idle connection to a NameNode that a test has killed would fail the next read.
        JOB.setInt("ipc.client.connection.maxidletime", 100);
        HttpServer server =
                HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(words[0])), 0);
        server.createContext("/", Reader::answer);
        server.start();
    }

    private static void answer(HttpExchange exchange) throws IOException {
        int status = 200;
        Object answer;
        try {
            Properties asked = JSON.readValue(exchange.getRequestBody(), Properties.class);
            answer = asked.containsKey("statement")
                    ? parse(asked.getProperty("statement"))
                    : asked.containsKey("metastore") ? askMetastore(asked)
                    : new Reader(asked, Map.of()).rows;
        } catch (Exception | LinkageError problem) {
            status = 500;
            answer = problem + ", from " + problem.getCause() + Arrays.toString(problem.getStackTrace());
        }
        byte[] body = JSON.writeValueAsBytes(answer);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    private static Object askMetastore(Properties asked) throws Exception {
        try (Catalog catalog = new Catalog(Integer.parseInt(asked.getProperty("metastore")))) {
            if (asked.containsKey("method")) {
                return catalog.call(asked.getProperty("method"), asked.getProperty("arguments"));
            }
            List<Object> rows = new ArrayList<>();
            for (Catalog.Directory directory :
                    catalog.directoriesOf(asked.getProperty("database"), asked.getProperty("table"))) {
                rows.addAll(new Reader(directory.properties(), directory.partition()).rows);
            }
            return rows;
        }
    }

    /** The directory that an ADD PARTITION means. */
    private static String parse(String statement) throws Exception {
        Tree tree = new ParseDriver().parse(statement).getTree();
        while (tree.getType() != HiveParser.TOK_PARTSPEC) {
            tree = tree.getChild(tree.getType() == HiveParser.TOK_ALTERTABLE_ADDPARTS
                    || tree.getType() == HiveParser.TOK_ALTERTABLE ? 1 : 0);
        }
        List<String> names = new ArrayList<>();
        List<String> values = new ArrayList<>();
        for (int i = 0; i < tree.getChildCount(); i++) {
            names.add(tree.getChild(i).getChild(0).getText());
            values.add(BaseSemanticAnalyzer.unescapeSQLString(tree.getChild(i).getChild(1).getText()));
        }
        return FileUtils.makePartName(names, values);
    }

    private Reader(Properties table, Map<Object, Object> partition) throws Exception {
        lineReader = new LineReader(JOB, table);
        headerLines = Integer.parseInt(table.getProperty("skip.header.line.count", "0"));
        footerLines = Integer.parseInt(table.getProperty("skip.footer.line.count", "0"));
        readDirectory(new Path(table.getProperty("location")), partition);
    }

    private void readDirectory(Path directory, Map<Object, Object> partition) throws Exception {
        for (FileStatus entry : directory.getFileSystem(JOB)
                .listStatus(directory, FileUtils.HIDDEN_FILES_PATH_FILTER)) {
            if (entry.isFile()) {
                readFile(entry, partition);
                continue;
            }
            String name = entry.getPath().getName();
            String[] step = name.split("=");
            String value = FileUtils.unescapePathName(step[1]);
            if (!FileUtils.makePartName(List.of(step[0]), List.of(value)).equals(name)) {
                throw new IOException("Hive would give " + name + " another name");
            }
            Map<Object, Object> inner = new LinkedHashMap<>(partition);
            inner.put(step[0], value);
            readDirectory(entry.getPath(), inner);
        }
    }

    private void readFile(FileStatus file, Map<Object, Object> partition) throws Exception {
        FileSplit whole = new FileSplit(file.getPath(), 0, file.getLen(), new String[0]);
        List<Map<Object, Object>> all = new ArrayList<>();
        try (LineRecordReader lines = new LineRecordReader(JOB, whole)) {
            for (Text line = new Text(); lines.next(new LongWritable(), line); ) {
                Map<Object, Object> row = new LinkedHashMap<>(partition);
                row.putAll(lineReader.read(line));
                all.add(row);
            }
        }
        rows.addAll(all.subList(headerLines, all.size() - footerLines));
    }
}
