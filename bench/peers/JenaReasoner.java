import org.apache.jena.rdf.model.InfModel;
import org.apache.jena.rdf.model.Model;
import org.apache.jena.rdf.model.ModelFactory;
import org.apache.jena.reasoner.ReasonerRegistry;
import org.apache.jena.riot.RDFDataMgr;
import org.apache.jena.util.iterator.ExtendedIterator;

/** Prints the seconds that Jena's quickest OWL rule set takes to list the closure of a file in memory. */
public class JenaReasoner {
    public static void main(String[] args) {
        Model data = RDFDataMgr.loadModel(args[0]);
        System.out.println("loaded");
        long start = System.nanoTime();
        InfModel closure = ModelFactory.createInfModel(ReasonerRegistry.getOWLMicroReasoner(), data);
        for (ExtendedIterator<?> triples = closure.getGraph().find(); triples.hasNext(); ) {
            triples.next();
        }
        System.out.println((System.nanoTime() - start) / 1e9);
    }
}
