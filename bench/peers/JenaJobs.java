import com.google.gson.Gson;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.jena.Jena;
import org.apache.jena.riot.RDFDataMgr;
import org.apache.jena.shacl.ShaclValidator;
import org.apache.jena.shacl.Shapes;
import org.apache.jena.sys.JenaSystem;
import org.apache.jena.system.Txn;
import org.apache.jena.tdb2.DatabaseMgr;
import org.apache.jena.tdb2.loader.LoaderFactory;

/** Times Jena, and prints one JSON object: `shacl SHAPES DATA WARM_RUNS`, or `load FOLDER DATA`. */
public class JenaJobs {
  public static void main(String[] args) {
    JenaSystem.init();
    var outcome = args[0].equals("load") ? load(args[1], args[2]) : validate(args[1], args[2], Integer.parseInt(args[3]));
    System.out.println(new Gson().toJson(outcome));
    System.exit(0);
  }

  static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }

  /** Gives the same members as validators.py. */
  static Map<String, Object> validate(String shapesFile, String dataFile, int warmRuns) {
    long start = System.nanoTime();
    var shapes = Shapes.parse(RDFDataMgr.loadGraph(shapesFile));
    var data = RDFDataMgr.loadGraph(dataFile);
    var report = ShaclValidator.get().validate(shapes, data);
    double cold = secondsSince(start);

    var warm = new ArrayList<Double>();
    while (warm.size() < warmRuns) {
      start = System.nanoTime();
      report = ShaclValidator.get().validate(shapes, data);
      warm.add(secondsSince(start));
    }
    var results = report.getEntries().stream()
        .map(e -> List.of(e.focusNode().getURI(), e.source().getURI(), e.sourceConstraintComponent().getURI()))
        .toList();
    return Map.of("version", Jena.VERSION, "cold", cold, "warm", warm, "results", results);
  }

  /** Loads a TDB2 database with the parallel loader, which is Jena's fastest for data that fits in memory. */
  static Map<String, Object> load(String folder, String dataFile) {
    long start = System.nanoTime();
    var database = DatabaseMgr.connectDatasetGraph(folder);
    var loader = LoaderFactory.parallelLoader(database, (format, values) -> {});
    loader.startBulk();
    loader.load(dataFile);
    loader.finishBulk();
    double seconds = secondsSince(start);
    return Map.of("version", Jena.VERSION, "seconds", seconds, "triples", Txn.calculateRead(database, database.getDefaultGraph()::size));
  }
}
