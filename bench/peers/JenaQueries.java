import com.google.gson.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.jena.graph.Graph;
import org.apache.jena.query.QueryCancelledException;
import org.apache.jena.query.QueryFactory;
import org.apache.jena.riot.Lang;
import org.apache.jena.riot.RDFDataMgr;
import org.apache.jena.riot.resultset.ResultSetLang;
import org.apache.jena.sparql.exec.QueryExec;
import org.apache.jena.sparql.resultset.ResultsWriter;

/** Times Jena in memory on `DATA QUERY_FILE...`, and prints the file, seconds and rows of each query that ends in time. */
public class JenaQueries {
  static final long LIMIT_MILLIS = 2000;
  static final long WARM_UP_NANOS = 8_000_000_000L;
  static final long WARM_UP_LIMIT_MILLIS = 150;

  public static void main(String[] args) throws IOException {
    var data = RDFDataMgr.loadGraph(args[0]);
    var queries = new LinkedHashMap<String, String>();
    for (var file : List.of(args).subList(1, args.length)) {
      queries.put(file, Files.readString(Path.of(file)));
    }
    // The JIT compiler is warmed on the quick queries.
    var quick = new ArrayList<>(queries.values());
    for (long start = System.nanoTime(); !quick.isEmpty() && System.nanoTime() - start < WARM_UP_NANOS; ) {
      quick.removeIf(text -> answer(data, text, WARM_UP_LIMIT_MILLIS) == null);
    }
    queries.forEach((file, text) -> {
      var answer = answer(data, text, LIMIT_MILLIS);
      if (answer != null) {
        System.out.println(file + "\t" + medianSeconds(data, text) + "\t" + countRows(answer.toString(StandardCharsets.UTF_8)));
      }
    });
    System.exit(0);
  }

  /** Parses, runs and serialises a query. Returns null if that takes too long. */
  static ByteArrayOutputStream answer(Graph data, String text, long limitMillis) {
    var query = QueryFactory.create(text);
    var body = new ByteArrayOutputStream();
    try (var execution = QueryExec.graph(data).query(query).timeout(limitMillis, TimeUnit.MILLISECONDS).build()) {
      if (query.isSelectType()) {
        ResultsWriter.create().lang(ResultSetLang.RS_JSON).write(body, execution.select());
      } else {
        RDFDataMgr.write(body, query.isConstructType() ? execution.construct() : execution.describe(), Lang.NTRIPLES);
      }
      return body;
    } catch (QueryCancelledException tooSlow) {
      return null;
    }
  }

  /** Takes as many samples as are taken of the other engines: at least 3, and up to 200 within 0.1 s. */
  static double medianSeconds(Graph data, String text) {
    var samples = new ArrayList<Double>();
    double total = 0;
    while (samples.size() < 3 || samples.size() < 200 && total < 0.1) {
      long start = System.nanoTime();
      answer(data, text, 2 * LIMIT_MILLIS);
      samples.add((System.nanoTime() - start) / 1e9);
      total += samples.getLast();
    }
    samples.sort(null);
    return samples.get(samples.size() / 2);
  }

  static long countRows(String answer) {
    if (!answer.startsWith("{")) {
      return answer.lines().count();
    }
    return JsonParser.parseString(answer).getAsJsonObject().getAsJsonObject("results").getAsJsonArray("bindings").size();
  }
}
