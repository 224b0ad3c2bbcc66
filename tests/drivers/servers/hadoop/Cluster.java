import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/**
 * HDFS on loopback: a standby name node, an active one and a data node. Its arguments are a
 * directory, an HTTP and an RPC port for each name node, and the data node's HTTP port.
 */
public class Cluster {
    public static void main(String[] words) throws Exception {
        File directory = new File(words[0]);
        Configuration settings = new HdfsConfiguration();
        settings.set("dfs.datanode.http.address", "127.0.0.1:" + words[5]);
        settings.set("dfs.namenode.safemode.extension", "0");
        settings.set("dfs.namenode.shared.edits.dir", new File(directory, "edits").toURI().toString());
        settings.set("dfs.heartbeat.interval", "1");
        settings.set("dfs.namenode.delegation.token.always-use", "true");
        settings.set("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "5");

        MiniDFSNNTopology.NSConf service = new MiniDFSNNTopology.NSConf("tests");
        for (int i = 0; i < 2; i++) {
            service.addNN(new MiniDFSNNTopology.NNConf("node" + i)
                    .setHttpPort(Integer.parseInt(words[1 + 2 * i]))
                    .setIpcPort(Integer.parseInt(words[2 + 2 * i])));
        }
        MiniDFSCluster cluster = new MiniDFSCluster.Builder(settings, directory)
                .nnTopology(new MiniDFSNNTopology().addNameservice(service))
                .format(!directory.exists())
                .manageNameDfsSharedDirs(false) // It would empty them at each start.
                .checkDataNodeAddrConfig(true)
                .skipFsyncForTesting(false)
                .waitSafeMode(false)
                .build();
        cluster.transitionToActive(1);
        Thread.currentThread().join();
    }
}
