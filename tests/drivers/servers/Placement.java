import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * BROKER TOPIC FILE: sends each line of the file as a key, with the Java client's own partitioner.
 * In place of the line it leaves the partition that this went to, and the line's hashCode().
 */
public class Placement {
    public static void main(String[] words) throws Exception {
        var file = Path.of(words[2]);
        var answers = new ArrayList<String>();
        var settings = Map.<String, Object>of("bootstrap.servers", words[0], "linger.ms", 0);
        try (var producer =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (var line : Files.readAllLines(file)) {
                var sent = producer.send(new ProducerRecord<>(words[1], line, "")).get();
                answers.add(sent.partition() + " " + line.hashCode());
            }
        }
        Files.write(file, answers);
    }
}
