import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Method;
import java.util.*;
import org.apache.hadoop.hive.metastore.api.*;
import org.apache.hadoop.hive.metastore.utils.MetaStoreUtils;
import org.apache.thrift.TBase;
import org.apache.thrift.TSerializer;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TSimpleJSONProtocol;
import org.apache.thrift.transport.TSocket;

/** A connection to a metastore, by the client that Hive generates from its own IDL. */
class Catalog implements AutoCloseable {
    /** A directory of a table, the properties that Hive reads it by, and its partition's values. */
    record Directory(Properties properties, Map<Object, Object> partition) {}

    /** Jackson cannot set these members, which have binary parts or lists for keys. */
    @JsonIgnoreProperties({"skewedInfo", "colStats", "fileMetadata", "dictionary"})
    private interface Plain {}

    private static final ObjectMapper JSON = new ObjectMapper().addMixIn(TBase.class, Plain.class);

    private final TSocket socket;
    private final ThriftHiveMetastore.Client client;

    Catalog(int port) throws Exception {
        socket = new TSocket("127.0.0.1", port, 120_000);
        socket.open();
        client = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
    }

    /** Calls any method. Its arguments and its result are JSON, with the IDL's names. */
    Object call(String name, String arguments) throws Exception {
        Method method = Arrays.stream(ThriftHiveMetastore.Iface.class.getMethods())
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow();
        JsonNode given = JSON.readTree(arguments);
        Object[] values = new Object[given.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = JSON.convertValue(
                    given.get(i), JSON.constructType(method.getGenericParameterTypes()[i]));
        }
        Object result = method.invoke(client, values);
        return result instanceof TBase<?, ?> struct
                ? JSON.readTree(new TSerializer(new TSimpleJSONProtocol.Factory()).toString(struct))
                : result;
    }

    List<Directory> directoriesOf(String database, String name) throws Exception {
        Table table = client.get_table_req(new GetTableRequest(database, name)).getTable();
        if (table.getPartitionKeysSize() == 0) {
            return List.of(new Directory(MetaStoreUtils.getTableMetadata(table), Map.of()));
        }
        List<Directory> directories = new ArrayList<>();
        for (Partition partition : client.get_partitions(database, name, (short) -1)) {
            Properties properties = MetaStoreUtils.getTableMetadata(table);
            properties.putAll(MetaStoreUtils.getPartitionMetadata(partition, table));
            Map<Object, Object> values = new LinkedHashMap<>();
            for (FieldSchema key : table.getPartitionKeys()) {
                values.put(key.getName(), partition.getValues().get(values.size()));
            }
            directories.add(new Directory(properties, values));
        }
        return directories;
    }

    @Override
    public void close() {
        socket.close();
    }
}
