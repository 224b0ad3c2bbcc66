import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.serde2.lazy.LazySerDeParameters;
import org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe;
import org.apache.hadoop.hive.serde2.lazy.fast.LazySimpleDeserializeRead;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.typeinfo.*;
import org.apache.hadoop.io.Text;

/** A line as plain values: by LazySimpleSerDe, or by the parser of Hive's vectorized queries. */
class LineReader {
    private final LazySimpleSerDe serde = new LazySimpleSerDe();
    private final LazySerDeParameters parameters;
    private final LazySimpleDeserializeRead vectorized;

    LineReader(Configuration job, Properties table) throws Exception {
        serde.initialize(job, table, null);
        parameters = new LazySerDeParameters(job, table, "");
        TypeInfo[] types = parameters.getColumnTypes().toArray(new TypeInfo[0]);
        vectorized = table.containsKey("vectorized")
                ? new LazySimpleDeserializeRead(types, true, parameters)
                : null;
    }

    Map<?, ?> read(Text line) throws Exception {
        if (vectorized == null) {
            return (Map<?, ?>) plain(serde.deserialize(line), serde.getObjectInspector());
        }
        vectorized.set(line.getBytes(), 0, line.getLength());
        Map<Object, Object> row = new LinkedHashMap<>();
        for (TypeInfo type : parameters.getColumnTypes()) {
            row.put(parameters.getColumnNames().get(row.size()),
                    vectorized.readNextField() ? current(type) : null);
        }
        return row;
    }

    private static Object plain(Object value, ObjectInspector inspector) {
        if (value == null) {
            return null;
        }
        if (inspector instanceof ListObjectInspector list) {
            return list.getList(value).stream()
                    .map(item -> plain(item, list.getListElementObjectInspector()))
                    .toList();
        }
        Map<Object, Object> members = new LinkedHashMap<>();
        if (inspector instanceof MapObjectInspector map) {
            map.getMap(value).forEach((key, item) -> members.put(
                    plain(key, map.getMapKeyObjectInspector()),
                    plain(item, map.getMapValueObjectInspector())));
            return members;
        }
        if (inspector instanceof StructObjectInspector struct) {
            for (StructField field : struct.getAllStructFieldRefs()) {
                members.put(field.getFieldName(), plain(
                        struct.getStructFieldData(value, field), field.getFieldObjectInspector()));
            }
            return members;
        }
        Object scalar = ((PrimitiveObjectInspector) inspector).getPrimitiveJavaObject(value);
        if (scalar instanceof Float real) {
            return real.doubleValue();
        }
        return scalar instanceof Number || scalar instanceof Boolean || scalar instanceof byte[]
                ? scalar
                : scalar.toString();
    }

    private Object next(TypeInfo type) throws IOException {
        return vectorized.readComplexField() ? current(type) : null;
    }

    private Object current(TypeInfo type) throws IOException {
        if (type instanceof ListTypeInfo list) {
            List<Object> items = new ArrayList<>();
            while (vectorized.isNextComplexMultiValue()) {
                items.add(next(list.getListElementTypeInfo()));
            }
            return items;
        }
        Map<Object, Object> members = new LinkedHashMap<>();
        if (type instanceof MapTypeInfo map) {
            while (vectorized.isNextComplexMultiValue()) {
                members.put(next(map.getMapKeyTypeInfo()), next(map.getMapValueTypeInfo()));
            }
            return members;
        }
        if (type instanceof StructTypeInfo struct) {
            for (String name : struct.getAllStructFieldNames()) {
                members.put(name, next(struct.getStructFieldTypeInfo(name)));
            }
            vectorized.finishComplexVariableFieldsType();
            return members;
        }
        return switch (((PrimitiveTypeInfo) type).getPrimitiveCategory()) {
            case BOOLEAN -> vectorized.currentBoolean;
            case BYTE -> vectorized.currentByte;
            case SHORT -> vectorized.currentShort;
            case INT -> vectorized.currentInt;
            case LONG -> vectorized.currentLong;
            case FLOAT -> (double) vectorized.currentFloat;
            case DOUBLE -> vectorized.currentDouble;
            case DECIMAL -> vectorized.currentHiveDecimalWritable.toString();
            case DATE -> vectorized.currentDateWritable.toString();
            case TIMESTAMP -> vectorized.currentTimestampWritable.toString();
            case BINARY -> currentBytes();
            default -> new String(currentBytes(), StandardCharsets.UTF_8);
        };
    }

    private byte[] currentBytes() {
        if (!vectorized.currentExternalBufferNeeded) {
            int start = vectorized.currentBytesStart;
            return Arrays.copyOfRange(
                    vectorized.currentBytes, start, start + vectorized.currentBytesLength);
        }
        byte[] unescaped = new byte[vectorized.currentExternalBufferNeededLen];
        vectorized.copyToExternalBuffer(unescaped, 0);
        return unescaped;
    }
}
