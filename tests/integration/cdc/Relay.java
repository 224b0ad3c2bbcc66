import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.JsonByteArray;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Runs Debezium engines and hands their events to Kafka unchanged, as Kafka Connect would.
 *
 * <p>Its arguments are files of properties: the producer's, then one for each engine. An event of
 * the table "milestones" is printed instead, once Kafka has all the events before it.
 */
public final class Relay {
    private Relay() {}

    public static void main(String[] files) throws IOException {
        KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(read(files[0]));
        for (int i = 1; i < files.length; i++) {
            DebeziumEngine<ChangeEvent<byte[], byte[]>> engine =
                    DebeziumEngine.create(JsonByteArray.class)
                            .using(read(files[i]))
                            .using((success, message, error) -> end(message, error))
                            .notifying(event -> relay(event, producer))
                            .build();
            new Thread(engine).start();
        }
    }

    private static void relay(
            ChangeEvent<byte[], byte[]> event, KafkaProducer<byte[], byte[]> producer) {
        String topic = event.destination();
        if (topic.endsWith(".milestones")) {
            producer.flush();
            System.out.println("milestone reached by " + topic);
            return;
        }
        producer.send(
                new ProducerRecord<>(topic, event.key(), event.value()),
                (where, error) -> {
                    if (error != null) {
                        end("Kafka did not take an event", error);
                    }
                });
    }

    private static Properties read(String file) throws IOException {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(Path.of(file))) {
            properties.load(reader);
        }
        return properties;
    }

    private static void end(String message, Throwable error) {
        new IllegalStateException(message, error).printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
