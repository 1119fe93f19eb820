package onebit.os.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import onebit.os.base.Places;
import onebit.os.store.Store;
import org.apache.commons.io.IOUtils;

/** A command that uses the cache. */
abstract class StoreCommand implements Callable<Integer> {
    abstract void run(Store store) throws IOException;

    @Override
    public final Integer call() throws IOException {
        try (var store = openUntilExit()) {
            run(store);
        }
        return 0;
    }

    static Store openUntilExit() {
        var store = Store.open(Places.cache());
        // Close the store on Ctrl-C too, since its scratch folder may hold a large VM disk.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> IOUtils.closeQuietly(store)));
        return store;
    }
}
