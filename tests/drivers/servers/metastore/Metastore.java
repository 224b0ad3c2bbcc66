import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.hive.metastore.HiveMetaStore;

/** Hive's standalone metastore on loopback and Derby. Its arguments are a directory and a port. */
public class Metastore {
    private static final String PACKAGE = "org.apache.hadoop.hive.metastore.";

    public static void main(String[] words) throws Throwable {
        System.getProperties().putAll(Map.of(
                "derby.system.home", words[0],
                "javax.jdo.option.ConnectionURL", "jdbc:derby:metastore;create=true",
                "datanucleus.schema.autoCreateAll", "true",
                "metastore.schema.verification", "false",
                "metastore.warehouse.dir", Path.of(words[0], "managed").toString(),
                "metastore.thrift.bind.host", "127.0.0.1",
                "metastore.server.min.threads", "4",

                // This would turn each managed table that is not transactional into an external one.
                "metastore.metadata.transformer.class", " ",

                // The usual classes for these two are in the rest of Hive.
                "metastore.task.threads.always", PACKAGE + "events.EventCleanerTask",
                "metastore.expression.proxy", PACKAGE + "DefaultPartitionExpressionProxy"));
        HiveMetaStore.main(new String[] {"-p", words[1]});
    }
}
