package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import onebit.os.vmtests.OwnLock;

/** The image's gateway beside llama-server's router and Debian's Lemonade, each in front of the image's own engine. */
final class FrontEnds {
    private static final List<String> PEERS = List.of("router", "lemonade", "nginx-alone", "gateway-alone");

    private final Path root;

    FrontEnds(Path folder, Path image) throws IOException {
        root = ImageRoot.write(folder, image, OwnLock.packages("lemonade", List.of("lemonade-server")));
    }

    /** Each run starts every side anew. {@code row} is one of {@link FrontEndClient}'s. */
    List<Result> measure(String row, int runs) throws IOException {
        var results = new LinkedHashMap<String, Result>();
        for (int run = 0; run < runs; run++) {
            for (var line :
                    once(row).lines().filter(one -> one.startsWith("added ")).toList()) {
                // added NAME UNIT OURS ROUTER LEMONADE [NGINX-ALONE [GATEWAY-ALONE]]
                var fields = line.split(" ", -1);
                for (var peer : PEERS.subList(0, fields.length - 4)) {
                    var result = resultOf(results, fields[1] + "-" + peer, fields[2]);
                    result.ours().add(Double.valueOf(fields[3]));
                    result.peer().add(Double.valueOf(fields[4 + PEERS.indexOf(peer)]));
                }
            }
        }
        return List.copyOf(results.values());
    }

    private static Result resultOf(Map<String, Result> results, String name, String unit) {
        return results.computeIfAbsent(name, _ -> new Result(name, unit, new ArrayList<>(), new ArrayList<>()));
    }

    private String once(String row) throws IOException {
        // With a core to spare, a front end's work on one token hides behind the engine's on the next.
        var cores = row.equals("token") ? "0" : "0-" + (Runtime.getRuntime().availableProcessors() - 1);
        return Shared.PACKAGES
                .toolbox(Tools.RELEASE)
                .sandboxOf(root)
                .readOnly(Places.home().resolve("vm-tests/target/test-classes"), "/classes")
                .run("taskset", "-c", cores, "sh", "-ec", Io.resource(FrontEnds.class, "front-ends.sh"), "sh", row);
    }
}
