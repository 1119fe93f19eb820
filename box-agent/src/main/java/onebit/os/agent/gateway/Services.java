package onebit.os.agent.gateway;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import onebit.os.agent.accounts.Accounts;
import onebit.os.agent.keys.KeyCheck;
import onebit.os.agent.management.Management;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.FileCache;
import onebit.os.base.Lazy;

/**
 * What all requests share.
 *
 * @param root the root of the file system
 * @param engineRoutes the paths in the engine's profile
 */
record Services(
        Path root,
        KeyCheck keys,
        Management management,
        FileCache<Catalog> catalog,
        Lazy<List<String>> engineRoutes,
        RequestsUnderWay underWay,
        Spool spool,
        Leases leases,
        Accounts accounts) {
    Router router() throws IOException {
        return new Router(root, catalog.current());
    }
}
