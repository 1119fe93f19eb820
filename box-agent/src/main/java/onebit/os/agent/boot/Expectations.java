package onebit.os.agent.boot;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;

/**
 * What worked before an update, and so must work in the new version's trial.
 *
 * @param key whether the API's key let a client in
 * @param checks the image's own checks that passed
 */
record Expectations(boolean gpu, boolean address, boolean model, boolean key, boolean proxy, List<String> checks) {
    private static final String CHECK = "check=";

    static Expectations observe(Machine machine, HealthChecks healthChecks) throws IOException {
        int status = healthChecks.askProxy("/v1/models").status();
        // The gateway lists the models by itself, so only /health speaks for the engine.
        boolean model = status == 200 && healthChecks.askProxy("/health").status() == 200;
        return new Expectations(
                usesGpu(machine),
                healthChecks.hasAddress(),
                model,
                status != 401,
                status != 0,
                new OwnChecks(machine, healthChecks).passing());
    }

    static boolean usesGpu(Machine machine) throws IOException {
        return DurableFiles.read(machine.run("device")).orElse("").strip().equals("gpu");
    }

    static Expectations parse(String text) {
        var lines = text.lines().toList();
        return new Expectations(
                lines.contains("device=gpu"),
                lines.contains("address"),
                lines.contains("model"),
                lines.contains("key"),
                // The first version writes no line about the proxy, and always asks for it.
                !lines.contains("no-proxy"),
                lines.stream()
                        .filter(line -> line.startsWith(CHECK))
                        .map(line -> line.substring(CHECK.length()))
                        .toList());
    }

    String text() {
        return "device=" + (gpu ? "gpu\n" : "cpu\n")
                + (address ? "address\n" : "")
                + (model ? "model\n" : "")
                + (key ? "key\n" : "")
                + (proxy ? "" : "no-proxy\n")
                + checks.stream().map(name -> CHECK + name + "\n").collect(joining());
    }
}
