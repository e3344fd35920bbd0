import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

// Serves Hive's own metastore handler on loopback; Hive's launcher listens on every interface.
// The arguments are the port and the folder for databases.
public class Metastore {
  public static void main(String[] args) throws Exception {
    var conf = new HiveConf();
    conf.set("hive.metastore.schema.verification", "false");
    conf.set("datanucleus.schema.autoCreateAll", "true");
    conf.set("datanucleus.connectionPoolingType", "HikariCP");
    conf.set("hive.metastore.warehouse.dir", args[1]);
    TxnDbUtil.prepDb(conf); // creates the tables for locks
    var processor = new ThriftHiveMetastore.Processor<>(HiveMetaStore.newRetryingHMSHandler("metastore", conf, false));
    var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    System.out.println("listening");
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(processor)).serve();
  }
}
